//! Clusterings that are trees: agglomerative linkage, HDBSCAN, and groups of close rows.
//!
//! None holds a matrix of all pairs. Each starts from the distinct rows, in an order that follows
//! from their cells alone, so ties are broken alike however the table is sorted.

mod condensed;
mod dendrogram;
mod distinct;
mod edge_order;
mod groups;
mod hdbscan;
mod linkage;
mod selection;
mod spanning;
mod union_find;

pub use dendrogram::cut;
pub use groups::groups_within;
pub use hdbscan::{DensityClusters, Hdbscan};
pub use linkage::{Method, linkage};
pub use selection::Selection;
