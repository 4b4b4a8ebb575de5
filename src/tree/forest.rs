//! The trees of one index: one, unless a nominal column has very many levels.
//!
//! A tree cannot serve such a column. Cut by it, the tree has a part for each level, and a query that
//! looks beyond its own level must enter them all. Not cut by it, the tree finds the query's level
//! in every part. But a row either shares the query's level or pays a constant. So
//!
//! - each such column has a tree that is searched for the rows of the query's own level alone, and
//! - the main tree knows nothing of these columns, and charges every row for them.
//!
//! A row is taken from the tree of the first column that it shares, or else from the main tree.
//! Children's ids and positions are counted on from one tree to the next.

use std::ops::Range;

use super::collect::{Collector, Hit};
use super::gower::GowerTree;
use super::topology::Child;
use crate::kernel::lanes::Lanes;
use crate::metric::Rule;
use crate::{Metric, Result, Runtime, Table};

/// From this many levels on, a column gets a tree.
const MANY_LEVELS: usize = 200;
/// Each tree takes as much memory as the main one.
const MOST_COLUMNS: usize = 4;
/// What a query has in place of its level for the main tree, where all rows have the level 0.
pub const NO_ROWS_LEVEL: f64 = i32::MAX as f64;

#[derive(Debug)]
pub struct Forest {
    /// The main one, and then one for each of `columns`.
    pub trees: Vec<GowerTree>,
    pub columns: Vec<usize>,
}

impl Forest {
    /// Over some `rows` of `table`, which ascend.
    pub fn new(metric: &Metric, table: Table, rows: &[u32], runtime: &Runtime) -> Result<Self> {
        let is_gated =
            |column| metric.terms().iter().any(|term| term.is_gate() && term.column == column);
        let levels = |&column: &usize| metric.columns()[column].levels.min(rows.len());
        let nominal = metric.terms().iter().filter(|term| term.rule == Rule::Equality);
        let nominal = nominal.map(|term| term.column).filter(|&column| !is_gated(column));
        let mut columns: Vec<usize> =
            nominal.filter(|column| levels(column) >= MANY_LEVELS).collect();
        columns.sort_by_key(|column| std::cmp::Reverse(levels(column)));
        columns.truncate(MOST_COLUMNS);
        let mut trees = vec![GowerTree::new(metric, table, rows, &columns, runtime)?];
        for &column in &columns {
            trees.push(GowerTree::new(
                &metric.matching(&[(column, 0.0)])?,
                table,
                rows,
                &[],
                runtime,
            )?);
        }
        Ok(Self { trees, columns })
    }

    /// One tree that holds every column, however slow that makes it.
    pub fn of_one_tree(
        metric: &Metric,
        table: Table,
        rows: &[u32],
        runtime: &Runtime,
    ) -> Result<Self> {
        Ok(Self {
            trees: vec![GowerTree::new(metric, table, rows, &[], runtime)?],
            columns: Vec::new(),
        })
    }

    /// The indexed rows. Those that stand close in it are alike.
    pub fn order(&self) -> &[u32] {
        self.trees[0].order()
    }

    /// The positions under every child, in the order of their ids.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.trees.iter().enumerate().flat_map(|(number, tree)| {
            let first = number * tree.order().len();
            tree.children().map(move |child| first + child.span().start..first + child.span().end)
        })
    }
}

/// A query's collector, as one tree of a forest sees it.
pub struct TreeCollector<'a> {
    pub inner: &'a mut dyn Collector,
    pub order: &'a [u32],
    pub first_id: u32,
    pub first_position: usize,
    /// Rows that share the query's level in any of these columns belong to another tree.
    pub columns: &'a [usize],
    /// A bit for each row that was handed on, modulo their number. Only such a row needs a look
    /// at its levels, as any other that belongs to an earlier tree was too far even there.
    pub taken: &'a mut u128,
    pub query: (Table<'a>, u32),
    pub reference: Table<'a>,
    /// Only the marked rows are wanted.
    pub filter: Option<&'a [bool]>,
}

impl Collector for TreeCollector<'_> {
    fn limit(&self) -> Hit {
        self.inner.limit()
    }

    fn offer(&mut self, hit: Hit) {
        let (row, (queries, query)) = (hit.row as usize, self.query);
        let shares = |&column: &usize| {
            self.reference.cell(row, column) == queries.cell(query as usize, column)
        };
        if hit.precedes(self.inner.limit())
            && self.filter.is_none_or(|marks| marks[row])
            && !(*self.taken >> (row % 128) & 1 == 1 && self.columns.iter().any(shares))
        {
            *self.taken |= 1 << (row % 128);
            self.inner.offer(hit);
        }
    }

    fn tightens(&self) -> bool {
        self.inner.tightens()
    }

    fn expects(&self) -> Option<usize> {
        self.inner.expects().filter(|_| self.filter.is_none())
    }

    fn skips(&self, child: &Child) -> bool {
        let mut child = *child;
        child.id += self.first_id;
        self.inner.skips(&child)
    }

    fn wanted(&self, positions: Range<usize>) -> Lanes {
        let marked = self.filter.map_or(Lanes::MAX, |marks| {
            let rows = self.order[positions.clone()].iter().rev();
            rows.fold(0, |lanes, &row| lanes << 1 | Lanes::from(marks[row as usize]))
        });
        marked
            & self
                .inner
                .wanted(self.first_position + positions.start..self.first_position + positions.end)
    }
}
