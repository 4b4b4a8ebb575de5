//! Neighbours under Gower's distance, by whichever method is fastest.

use ndarray::ArrayViewMut2;

use super::answer::{KNearest, Queries, Question, Work};
use super::gower::GowerTree;
use super::radius::{Radius, Ragged};
use super::scan::Scan;
use super::traversal::{Geometry, Traversal};
use crate::error::require;
use crate::{Metric, Result, Runtime, Table};

/// Building a tree takes about as long as scanning for this many queries.
pub const QUERIES_WORTH_A_TREE: usize = 256;

/// How to search. The answer is the same; all but `Auto` are for tests and benchmarks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Whichever is expected to be fastest.
    Auto,
    /// Compute every distance.
    Scan,
    /// Walk the tree, pruning by its bounds.
    Walk,
    /// Screen every leaf of the tree.
    Sweep,
}

/// A search among the rows of a table.
#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    /// The distance.
    pub metric: &'a Metric,
    /// The rows to search.
    pub reference: Table<'a>,
    /// Which of them may be returned; all if `None`.
    pub eligible: Option<&'a [bool]>,
    /// A tree built from the three fields above. Without it, one is built when that pays.
    pub tree: Option<&'a GowerTree>,
    /// How to search.
    pub strategy: Strategy,
}

impl<'a> Search<'a> {
    /// A search among all rows of `reference`.
    pub fn new(metric: &'a Metric, reference: Table<'a>) -> Self {
        Self { metric, reference, eligible: None, tree: None, strategy: Strategy::Auto }
    }

    /// Writes each query's nearest rows to two arrays of shape (queries, k), ascending, ties by
    /// lower row. Places that no row can fill get infinity and −1.
    ///
    /// With `ceilings`, a query takes no row that is further away than its entry.
    pub fn nearest<'out>(
        &self,
        queries: Queries,
        ceilings: Option<&'out [f64]>,
        distances: ArrayViewMut2<'out, f64>,
        indices: ArrayViewMut2<'out, i64>,
        runtime: &Runtime,
    ) -> Result<Work> {
        self.ask(KNearest::new(queries, distances, indices, ceilings)?, queries, runtime)
    }

    /// The rows within `radius` of each query, inclusive.
    pub fn within(&self, queries: Queries, radius: f64, runtime: &Runtime) -> Result<Ragged> {
        self.ask(Radius::new(radius)?, queries, runtime)
    }

    fn ask<Q: Question>(
        &self,
        question: Q,
        queries: Queries,
        runtime: &Runtime,
    ) -> Result<Q::Answer> {
        let Self { metric, reference, eligible, strategy, .. } = *self;
        metric.require_fit(reference)?;
        metric.require_fit(queries.table)?;
        let rows = reference.rows();
        require!(eligible.is_none_or(|e| e.len() == rows), "one mark per row is needed");
        require!(
            !queries.own || queries.table.rows() == rows,
            "own queries must be the searched rows"
        );
        let few = self.tree.is_none() && queries.table.rows() < QUERIES_WORTH_A_TREE;
        if strategy == Strategy::Scan || (strategy == Strategy::Auto && few) {
            return question.answer(&Scan { metric, reference, eligible }, queries, runtime);
        }
        let built;
        let tree = match self.tree {
            Some(tree) => tree,
            None => {
                built = GowerTree::new(metric, reference, eligible, runtime)?;
                &built
            }
        };
        tree.body().metric.require_fit(reference)?;
        require!(tree.body().table_rows == rows, "the tree was built on another table");
        let traversal = match strategy {
            Strategy::Auto => Traversal::best_for(tree, queries, &question, runtime)?,
            _ => Traversal { tree, sweep: strategy == Strategy::Sweep },
        };
        question.answer(&traversal, queries, runtime)
    }
}
