//! The search tree that neighbours, matching and clustering share.
//!
//! # The plain algorithm
//!
//! This is a k-d tree with wide nodes, searched by branch and bound:
//!
//! ```text
//! search(node, query):
//!     for each child of node, least bound first:
//!         if bound(query, child) > limit: skip it
//!         else if it is a leaf: offer each row, at its distance, to the collector
//!         else: search(child, query)
//! ```
//!
//! `walk` is that algorithm. The rest makes it faster, and changes no bit of any answer:
//!
//! 1. A node has up to 32 children and a leaf up to 32 rows, so one pass of vector instructions
//!    bounds them all (`topology`, `cuts`).
//! 2. Rows and boxes are also stored in 16 bits, rounded so that they never seem further away than
//!    they are (`quantization`, `quantized_query`). Only rows that pass this test are measured.
//! 3. A query starts in the node where it belongs, so that its limit is low from the start.
//! 4. Up to 64 similar queries descend together, so each node is fetched once for all (`batch`).
//! 5. A query for k rows first ranks by the 16-bit keys alone, and measures only the best
//!    (`shortlist`). A query that this does not suit moves on to a slower method (`stage`).
//! 6. A nominal column with very many levels gets a tree of its own (`forest`).
//!
//! # The arrays
//!
//! | Array | Indexed by | Holds |
//! |---|---|---|
//! | `Topology::order` | position | the row's number in the table |
//! | `Topology::nodes` | node | its children, each a span of positions |
//! | `TreeData::cells` | position, term | the exact cell |
//! | `TreeData::extents` | node, term | each child's box: least and greatest cell, levels, gaps |
//! | `GowerTree::leaves` | leaf, plane | its rows in 16 bits |
//! | `GowerTree::nodes` | node, plane | its children's boxes in 16 bits |
//!
//! # Words
//!
//! - *Term*: one column's part in the distance. *Gap*: a missing cell.
//! - *Position*: a row's place when the rows are listed leaf after leaf.
//! - *Lane*: one of the 32 places in a node or a leaf. *Plane*: one 16-bit value for each lane.
//! - *Collector*: gathers one query's answer. Its *limit* is the worst row that it still wants.
//! - *Bound*: a distance that no row under a child is nearer than. Debug builds assert this.
//! - *Key*: a 16-bit lower bound on one row's distance. *Threshold*: the limit, counted as keys are.
//! - *Error bound*: how far rounding is likely to have lowered a key.
//! - *Budget*: how many rows a stage may measure in vain before the query moves on.

mod batch;
mod brute_force;
mod collect;
mod cuts;
pub(crate) mod data;
mod forest;
mod gower;
mod k_best;
mod priced;
mod quantization;
mod quantized_query;
mod query_state;
mod query_view;
mod searcher;
mod shortlist;
mod stage;
pub(crate) mod topology;
mod tree_searcher;
pub(crate) mod walk;

pub(crate) use brute_force::BruteForce;
pub(crate) use collect::{Collector, Hit, NO_ROW, Nearest, Within};
pub(crate) use forest::Forest;
pub(crate) use gower::GowerTree;
pub(crate) use k_best::KEPT_IN_ORDER;
pub(crate) use priced::PricedTree;
pub(crate) use searcher::{BATCH, Searcher, TRIAL_QUERIES};
pub use searcher::{Queries, Work};
pub use stage::Stage;
pub(crate) use topology::Child;
pub(crate) use tree_searcher::TreeSearcher;
