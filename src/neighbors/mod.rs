//! Exact neighbour search: by a scan for a few queries, and by a tree for many.
//!
//! Both report the definition's bits and break ties by row number, so they give one answer.

mod answer;
mod ball;
mod consensus;
pub(crate) mod dedup;
mod graph;
mod impute;
mod index;
mod learning;
mod merge;
mod outliers;
mod radius;
mod soft_impute;
pub(crate) mod ties;
mod votes;

pub use answer::Neighbors;
pub use ball::{Ball, BallTree};
pub use graph::OwnNeighbors;
pub use impute::Donors;
pub(crate) use index::Detached;
pub use index::Index;
pub use learning::{Goal, learn_weights};
pub use merge::{NearestView, merge_nearest};
pub use outliers::Inliers;
pub use radius::Ragged;
pub use soft_impute::SoftDonors;
pub use votes::{Targets, Vote, Voters};

pub use crate::tree::{Queries, Stage, Work};
