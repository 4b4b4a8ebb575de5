//! Neighbours under Gower's distance, by whichever method is fastest.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use ndarray::ArrayViewMut2;

use super::answer::{Custom, KNearest, Neighbors, Question};
use super::radius::{Radius, Ragged};
use crate::error::require;
use crate::table::count_marked;
use crate::tree::{BruteForce, Collector, Forest, Queries, Searcher, Stage, TreeSearcher, Work};
use crate::{Metric, Result, Runtime, Table, memory};

/// Building a tree takes about as long as scanning for this many queries.
const QUERIES_WORTH_A_TREE: usize = 256;
/// A search that a filter leads astray takes as long as building a tree takes for so many rows.
const ROWS_BUILT_PER_SEARCH: f64 = 60.0;

/// Exact search among the rows of a table.
///
/// It scans until its queries would have paid for a tree, and then keeps one. Clones share it.
///
/// ```
/// use mixdist::neighbors::{Index, Queries};
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let (cells, runtime) = (ndarray::array![[0.0, 1.0, 4.0]], Runtime::default());
/// let table = Table::new(cells.view())?;
/// let metric = Metric::fit(table, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
/// let index = Index::new(&metric, table)?;
///
/// let nearest = index.nearest(Queries::own(table), 1, &runtime)?;
/// assert_eq!(nearest.indices, ndarray::array![[1], [0], [1]]);
/// let close = index.within(Queries::own(table), 0.25, &runtime)?;
/// assert_eq!((close.offsets, close.indices), (vec![0, 1, 2, 2], vec![1, 0]));
/// # Ok::<(), mixdist::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Index<'a> {
    reference: Table<'a>,
    pub(crate) owned: Arc<Detached>,
    filter: Option<&'a [bool]>,
    first_stage: Option<Stage>,
}

/// All of an [`Index`] but the cells that it borrows.
#[derive(Debug)]
pub(crate) struct Detached {
    pub metric: Metric,
    eligible: Option<Vec<bool>>,
    /// The same as a list.
    rows: Option<Vec<u32>>,
    forest: OnceLock<Forest>,
    asked: AtomicUsize,
}

impl Detached {
    /// The index again, given the table that it was made for.
    pub fn attach<'a>(self: &Arc<Self>, reference: Table<'a>) -> Index<'a> {
        Index { reference, owned: Arc::clone(self), filter: None, first_stage: None }
    }

    /// The forest, which `build` makes from the eligible rows if there is none yet.
    pub fn forest(
        &self,
        reference: Table,
        build: fn(&Metric, Table, &[u32], &Runtime) -> Result<Forest>,
        runtime: &Runtime,
    ) -> Result<&Forest> {
        if let Some(forest) = self.forest.get() {
            return Ok(forest);
        }
        // Built outside the lock, where it can be cancelled and cannot stall a fork.
        let forest = match &self.rows {
            Some(rows) => build(&self.metric, reference, rows, runtime)?,
            None => build(&self.metric, reference, &reference.marked_rows(None)?, runtime)?,
        };
        Ok(self.forest.get_or_init(|| forest))
    }
}

impl<'a> Index<'a> {
    /// An index of all rows of `reference`.
    pub fn new(metric: &Metric, reference: Table<'a>) -> Result<Self> {
        Self::among(metric, reference, None)
    }

    /// An index that returns only the rows marked in `eligible`, if that is given.
    pub fn among(metric: &Metric, reference: Table<'a>, eligible: Option<&[bool]>) -> Result<Self> {
        metric.require_fit(reference)?;
        reference.require_marks(eligible)?;
        let owned = Detached {
            metric: metric.clone(),
            eligible: eligible.map(|marks| memory::collect(marks.iter().copied())).transpose()?,
            rows: eligible.map(|marks| reference.marked_rows(Some(marks))).transpose()?,
            forest: OnceLock::new(),
            asked: AtomicUsize::new(0),
        };
        Ok(Self { reference, owned: Arc::new(owned), filter: None, first_stage: None })
    }

    /// The same index, with each search begun at `stage`. It is for tests and benchmarks.
    pub fn starting_at(self, stage: Stage) -> Self {
        Self { first_stage: Some(stage), ..self }
    }

    /// The same index, which returns only the marked rows. It still shares the tree.
    ///
    /// ```
    /// use mixdist::neighbors::{Index, Queries};
    /// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
    ///
    /// let (cells, runtime) = (ndarray::array![[0.0, 1.0, 4.0]], Runtime::default());
    /// let table = Table::new(cells.view())?;
    /// let metric = Metric::fit(table, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
    /// let index = Index::new(&metric, table)?.filtered(&[false, false, true])?;
    /// assert_eq!(index.nearest(Queries::new(table), 1, &runtime)?.indices, ndarray::array![[2], [2], [2]]);
    /// # Ok::<(), mixdist::Error>(())
    /// ```
    pub fn filtered(self, marks: &'a [bool]) -> Result<Self> {
        self.reference.require_marks(Some(marks))?;
        require!(self.filter.is_none(), "the index has a filter already");
        Ok(Self { filter: Some(marks), ..self })
    }

    /// The distance.
    pub fn metric(&self) -> &Metric {
        &self.owned.metric
    }

    /// The searched table.
    pub fn reference(&self) -> Table<'a> {
        self.reference
    }

    /// Which of its rows may be returned; all if `None`.
    pub fn eligible(&self) -> Option<&[bool]> {
        self.owned.eligible.as_deref()
    }

    /// Those of them that also pass the filter.
    pub(crate) fn returnable(&self) -> Result<Option<Cow<'_, [bool]>>> {
        Ok(match (self.eligible(), self.filter) {
            (Some(a), Some(b)) => {
                Some(memory::collect(a.iter().zip(b).map(|(a, b)| a & b))?.into())
            }
            (a, b) => a.or(b).map(Cow::from),
        })
    }

    /// Builds the tree now, so that even the first query is fast.
    pub fn build(&self, runtime: &Runtime) -> Result<()> {
        self.forest(runtime).map(drop)
    }

    pub(crate) fn forest(&self, runtime: &Runtime) -> Result<&Forest> {
        self.owned.forest(self.reference, Forest::new, runtime)
    }

    /// The `k` nearest rows of each query.
    pub fn nearest(&self, queries: Queries, k: usize, runtime: &Runtime) -> Result<Neighbors> {
        Neighbors::filled_by((queries.table.rows(), k), |distances, indices| {
            self.nearest_into(queries, None, distances, indices, runtime)
        })
    }

    /// [`Self::nearest`], written to two arrays of shape (queries, k).
    ///
    /// With `ceilings`, a query takes no row that is further away than its entry.
    pub fn nearest_into(
        &self,
        queries: Queries,
        ceilings: Option<&[f64]>,
        distances: ArrayViewMut2<f64>,
        indices: ArrayViewMut2<i64>,
        runtime: &Runtime,
    ) -> Result<Work> {
        self.ask(KNearest::new(queries, distances, indices, ceilings)?, queries, runtime)
    }

    /// The rows within `radius` of each query, inclusive.
    pub fn within(&self, queries: Queries, radius: f64, runtime: &Runtime) -> Result<Ragged> {
        self.ask(Radius::new(radius)?, queries, runtime)
    }

    /// One answer per query, in row order: `finish` of the collector from `start`, once it has
    /// met every row that it could want. Both are given the query's row. `start` may be called
    /// more than once for a row, and it is for its collector to leave that row out.
    pub(crate) fn collect<C: Collector, T: Send>(
        &self,
        queries: Queries,
        start: impl Fn(u32) -> C + Sync,
        finish: impl Fn(u32, C) -> Result<T> + Sync,
        runtime: &Runtime,
    ) -> Result<Vec<T>> {
        self.ask(Custom { start, finish }, queries, runtime)
    }

    fn ask<Q: Question>(
        &self,
        question: Q,
        queries: Queries,
        runtime: &Runtime,
    ) -> Result<Q::Answer> {
        let (metric, reference, count) = (self.metric(), self.reference, queries.table.rows());
        metric.require_fit(queries.table)?;
        require!(
            !queries.own || count == reference.rows(),
            "own queries must be the searched rows"
        );
        if let Some(marks) = self.filter {
            // A search meets all rows ÷ marked rows for each one that it may return.
            let marked = count_marked(marks) as f64;
            let has_tree =
                self.owned.forest.get().is_some() && self.first_stage != Some(Stage::BruteForce);
            if !has_tree
                || marked * marked < ROWS_BUILT_PER_SEARCH * count as f64 * marks.len() as f64
            {
                let alone = Self::among(metric, reference, self.returnable()?.as_deref())?;
                return alone.ask(question, queries, runtime);
            }
        }
        let few = || {
            self.owned.forest.get().is_none()
                && self.owned.asked.fetch_add(count, Relaxed) + count < QUERIES_WORTH_A_TREE
        };
        match self.first_stage {
            Some(Stage::BruteForce) => question.answer(&self.brute_force(), queries, runtime),
            None if few() => question.answer(&self.brute_force(), queries, runtime),
            _ => question.answer(&self.tree_searcher(queries, runtime)?, queries, runtime),
        }
    }

    /// Fills one collector for each of some `rows` of `table`, from the tree and on the calling
    /// thread. Batches of rows that are alike go fastest.
    pub(crate) fn search(
        &self,
        table: Table,
        rows: &[u32],
        collectors: &mut [impl Collector],
        runtime: &Runtime,
    ) -> Result<Work> {
        self.tree_searcher(Queries::new(table), runtime)?.find(table, rows, collectors, runtime)
    }

    fn brute_force(&self) -> BruteForce<'_> {
        BruteForce {
            metric: self.metric(),
            reference: self.reference,
            rows: self.owned.rows.as_deref(),
        }
    }

    fn tree_searcher(&self, queries: Queries, runtime: &Runtime) -> Result<TreeSearcher<'_>> {
        let first = self.first_stage.unwrap_or(Stage::Rerank);
        TreeSearcher::new((self.forest(runtime)?, self.filter), self.brute_force(), queries, first)
    }
}
