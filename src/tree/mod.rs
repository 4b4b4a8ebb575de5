//! The search tree that neighbours and clustering share.
//!
//! A search offers rows to one [`Collector`] per query, and passes over whatever cannot precede
//! the collector's limit. Distances are the definition's, to the bit.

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
