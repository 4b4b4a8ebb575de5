//! The search tree that neighbours and clustering share.
//!
//! A search offers rows to one [`Collector`] per query, and passes over whatever cannot precede
//! the collector's limit. Distances are the definition's, to the bit.
//!
//! `topology` and `cuts` decide which rows go where, and `data` stores them with exact boxes, through
//! which `walk` leads one query. Under Gower's distance, `quantization` writes both in 16 bits, `quantized`
//! does so for a query, and `batch` takes a batch of `query`s through them.

mod batch;
mod collect;
mod cuts;
pub(crate) mod data;
mod gower;
mod quantization;
mod quantized_query;
mod query_state;
mod searcher;
pub(crate) mod topology;
pub(crate) mod walk;

pub(crate) use collect::{Collector, Hit, NO_ROW, Nearest, Within};
pub(crate) use gower::GowerTree;
pub(crate) use query_state::Stage;
pub(crate) use searcher::{BATCH, Searcher, TRIAL_QUERIES};
pub use searcher::{Queries, Work};
pub(crate) use topology::Child;
