//! Exact neighbour search: by a scan for a few queries, and by a tree for many.
//!
//! Both report the definition's bits and break ties by row number, so they give one answer.

mod answer;
mod ball;
mod consensus;
mod graph;
mod impute;
mod index;
mod merge;
mod radius;
mod scan;
pub(crate) mod ties;

pub use answer::Neighbors;
pub use ball::{Ball, BallTree};
pub use graph::OwnNeighbors;
pub use impute::Donors;
#[allow(unused_imports)]
pub(crate) use index::Detached;
pub use index::{Index, Strategy};
pub use merge::{NearestView, merge_nearest};
pub use radius::Ragged;

pub use crate::tree::{Queries, Work};
