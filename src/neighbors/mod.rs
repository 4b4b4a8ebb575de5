//! Exact neighbour search: by a scan for a few queries, and by a tree for many.
//!
//! A finder offers rows to one collector per query. All finders report the definition's bits and
//! break ties by row number, so they give one answer.

mod answer;
mod ball;
mod body;
mod collect;
mod cuts;
mod gower;
mod graph;
mod impute;
mod merge;
mod partition;
mod radius;
mod scan;
mod search;
mod traversal;

pub use answer::{Queries, Work};
pub use ball::{Ball, BallTree};
pub use gower::GowerTree;
pub use graph::OwnNeighbors;
pub use impute::impute;
pub use merge::{NearestView, merge_nearest};
pub use radius::Ragged;
pub use search::{QUERIES_WORTH_A_TREE, Search, Strategy};
