//! The search tree that neighbours and clustering share.
//!
//! A search offers rows to one [`Collector`] per query, and passes over whatever cannot precede
//! the collector's limit. Distances are the definition's, to the bit.
//!
//! `shape` and `cuts` decide which rows go where, and `body` stores them with exact boxes, through
//! which `walk` leads one query. Under Gower's distance, `coding` writes both in 16 bits, `probe`
//! does so for a query, and `sieve` takes a batch of `seeker`s through them.

pub(crate) mod body;
mod coding;
mod collect;
mod cuts;
mod finder;
mod gower;
mod probe;
mod seeker;
pub(crate) mod shape;
mod sieve;
pub(crate) mod walk;

pub(crate) use collect::{Collector, Hit, NO_ROW, Nearest, Within};
pub(crate) use finder::{BATCH, Finder, TRIAL_QUERIES};
pub use finder::{Queries, Work};
pub(crate) use gower::GowerTree;
pub(crate) use seeker::Stage;
pub(crate) use shape::Part;
