//! What a tree and brute force have in common.

use super::collect::NO_ROW;
use crate::{Result, Runtime, Table};

/// Queries that are searched together, and share whatever they bring into the cache.
pub const BATCH: usize = 64;
/// Queries tried beforehand, to choose a method or to estimate the size of the answer.
pub const TRIAL_QUERIES: usize = 24;

/// The rows to find neighbours for.
#[derive(Clone, Copy, Debug)]
pub struct Queries<'a> {
    /// Their cells.
    pub table: Table<'a>,
    /// Whether they are the searched rows themselves, each of which is then left out of its
    /// own answer.
    pub own: bool,
}

impl<'a> Queries<'a> {
    /// Rows from outside the searched table.
    pub fn new(table: Table<'a>) -> Self {
        Self { table, own: false }
    }

    /// The searched table itself.
    pub fn own(table: Table<'a>) -> Self {
        Self { table, own: true }
    }

    /// The row that the query at `row` must not be given, if any.
    pub(crate) fn excluded(&self, row: u32) -> u32 {
        if self.own { row } else { NO_ROW }
    }
}

impl<'a> From<Table<'a>> for Queries<'a> {
    fn from(table: Table<'a>) -> Self {
        Self::new(table)
    }
}

/// Counters that show how much a search pruned, without a clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// Nodes whose children were bounded.
    pub nodes: usize,
    /// Leaves whose rows were screened.
    pub leaves: usize,
    /// Exact distances computed.
    pub distances: usize,
}

impl std::iter::Sum for Work {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            nodes: a.nodes + b.nodes,
            leaves: a.leaves + b.leaves,
            distances: a.distances + b.distances,
        })
    }
}

/// A way to meet every row that a collector could want.
pub trait Searcher<C>: Sync {
    /// The number of rows searched.
    fn rows(&self) -> usize;

    /// All query numbers, in an order that suits the cache.
    fn order(&self, queries: Queries, runtime: &Runtime) -> Result<Vec<u32>>;

    /// Whether two queries are sure to have the same distances.
    fn are_alike(&self, queries: Table, a: u32, b: u32) -> bool {
        queries.are_alike(a, b)
    }

    /// Fills one collector per query of the batch.
    fn find(
        &self,
        queries: Table,
        batch: &[u32],
        collectors: &mut [C],
        runtime: &Runtime,
    ) -> Result<Work>;
}
