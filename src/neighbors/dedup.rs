//! An index of distinct rows, each of which stands for all its copies.

use std::sync::Arc;

use ndarray::Array2;

use super::ties::{Tie, Tied, lines};
use super::{Detached, Index};
use crate::error::require;
use crate::table::Distinct;
use crate::tree::{Forest, GowerTree};
use crate::{Metric, Result, Runtime, Table, memory};

#[derive(Debug)]
pub(crate) struct DedupIndex {
    pub distinct: Distinct,
    index: Arc<Detached>,
}

impl DedupIndex {
    pub fn new(metric: &Metric, table: Table, rows: &[u32], runtime: &Runtime) -> Result<Self> {
        let distinct = metric.distinct(table, rows, None, runtime)?;
        let index = Index::new(metric, distinct.table())?.owned;
        Ok(Self { distinct, index })
    }

    pub fn metric(&self) -> &Metric {
        &self.index.metric
    }

    pub fn index(&self) -> Index<'_> {
        self.index.attach(self.distinct.table())
    }

    /// One tree with every column. It must be asked for before any search.
    pub fn tree(&self, runtime: &Runtime) -> Result<&GowerTree> {
        let forest = self.index.forest(self.distinct.table(), Forest::of_one_tree, runtime)?;
        debug_assert!(forest.columns.is_empty());
        Ok(&forest.trees[0])
    }

    /// A collector of the `k` nearest rows and their ties.
    pub fn tied(&self, k: usize) -> Tied<impl Fn(u32) -> u32> {
        Tied::new(k, |group| self.distinct.sizes[group as usize])
    }

    /// A line of `width` numbers for each query, which `summarize_one` writes from its `k` nearest rows
    /// and their ties within `margin`. Queries that are alike are asked once. A tier beyond
    /// `whole_up_to` of the query may come in part.
    pub fn summarize(
        &self,
        (queries, width): (Table, usize),
        (k, margin): (usize, f64),
        whole_up_to: impl Fn(Query) -> f64 + Sync,
        summarize_one: impl Fn(Query, Vec<Tie>, &mut [f64]) -> Result<()> + Sync,
        runtime: &Runtime,
    ) -> Result<Array2<f64>> {
        require!(k > 0, "at least one neighbour must be asked for");
        let index = self.index();
        let asking =
            index.metric().distinct(queries, &queries.marked_rows(None)?, None, runtime)?;
        let query = |row: u32| (asking.table(), row as usize);
        let found = lines(
            &index,
            (asking.table(), width),
            |row| self.tied(k).with_margin(margin).whole_up_to(whole_up_to(query(row))),
            |row, tied, line| summarize_one(query(row), tied.found()?, line),
            runtime,
        )?;
        if found.nrows() == queries.rows() {
            return Ok(found);
        }
        let mut result = memory::zeros((queries.rows(), width))?;
        for (mut line, &group) in result.rows_mut().into_iter().zip(&asking.groups) {
            line.assign(&found.row(group as usize));
        }
        Ok(result)
    }
}

/// A table, and a row of it.
pub(crate) type Query<'a> = (Table<'a>, usize);
