//! Runs a finder over batches of queries, on all threads, and lays the answers out.

use ndarray::ArrayViewMut2;

use super::collect::{Collector, NO_ROW, Nearest};
use crate::error::require;
use crate::{Error, Result, Runtime, Table};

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

    pub(super) fn excluded(&self, row: u32) -> u32 {
        if self.own { row } else { NO_ROW }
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
pub trait Finder: Sync {
    /// The number of rows searched.
    fn rows(&self) -> usize;

    /// All query numbers, in an order that suits the cache.
    fn order(&self, queries: Queries, runtime: &Runtime) -> Result<Vec<u32>>;

    /// Fills one collector per query of the batch.
    fn find<C: Collector>(
        &self,
        queries: Table,
        batch: &[u32],
        collectors: &mut [C],
        runtime: &Runtime,
    ) -> Result<Work>;
}

/// What is asked about each query.
pub trait Question {
    type Collector: Collector;
    type Answer;

    fn collector(&self, queries: Queries, row: u32) -> Self::Collector;

    fn answer(
        self,
        finder: &impl Finder,
        queries: Queries,
        runtime: &Runtime,
    ) -> Result<Self::Answer>;
}

/// Queries per task: few enough for every thread to get several tasks, unless all is tiny.
pub fn task_size(finder: &impl Finder, queries: usize, runtime: &Runtime) -> usize {
    let worth_a_thread = (1 << 16) / finder.rows().max(1);
    let even_share = queries.div_ceil(4 * runtime.threads());
    even_share.max(worth_a_thread).clamp(1, 4 * BATCH)
}

/// The k nearest rows of each query, written to two arrays of shape (queries, k).
pub struct KNearest<'a> {
    k: usize,
    distances: &'a mut [f64],
    indices: &'a mut [i64],
    ceilings: Option<&'a [f64]>,
}

impl<'a> KNearest<'a> {
    pub fn new(
        queries: Queries,
        distances: ArrayViewMut2<'a, f64>,
        indices: ArrayViewMut2<'a, i64>,
        ceilings: Option<&'a [f64]>,
    ) -> Result<Self> {
        let (rows, k) = (queries.table.rows(), distances.ncols());
        require!(k > 0, "at least one neighbour must be asked for");
        let fits = distances.nrows() == rows && indices.dim() == (rows, k);
        require!(fits, "both outputs must have the shape ({rows}, {k})");
        require!(ceilings.is_none_or(|c| c.len() == rows), "one ceiling per query is needed");
        let strided = || Error::Invalid("the outputs must be contiguous".into());
        Ok(Self {
            k,
            distances: distances.into_slice().ok_or_else(strided)?,
            indices: indices.into_slice().ok_or_else(strided)?,
            ceilings,
        })
    }
}

fn ceiling(ceilings: Option<&[f64]>, row: u32) -> f64 {
    ceilings.map_or(f64::MAX, |ceilings| ceilings[row as usize])
}

impl Question for KNearest<'_> {
    type Collector = Nearest;
    type Answer = Work;

    fn collector(&self, queries: Queries, row: u32) -> Nearest {
        let mut nearest = Nearest::new(self.k);
        nearest.restart(queries.excluded(row), ceiling(self.ceilings, row));
        nearest
    }

    fn answer(self, finder: &impl Finder, queries: Queries, runtime: &Runtime) -> Result<Work> {
        let (k, ceilings) = (self.k, self.ceilings);
        let order = finder.order(queries, runtime)?;
        let size = task_size(finder, order.len(), runtime);
        let mut lines =
            in_order(&order, self.distances.chunks_mut(k).zip(self.indices.chunks_mut(k)));
        runtime.expect(order.len());
        let work =
            runtime.map(order.chunks(size).zip(lines.chunks_mut(size)), |(rows, lines)| {
                let mut collectors: Vec<_> =
                    (0..rows.len().min(BATCH)).map(|_| Nearest::new(k)).collect();
                let batches = rows.chunks(BATCH).zip(lines.chunks_mut(BATCH));
                let batches = batches.map(|(batch, lines)| {
                    let collectors = &mut collectors[..batch.len()];
                    for (collector, &row) in collectors.iter_mut().zip(batch) {
                        collector.restart(queries.excluded(row), ceiling(ceilings, row));
                    }
                    let work = finder.find(queries.table, batch, collectors, runtime)?;
                    for (collector, (distances, indices)) in collectors.iter_mut().zip(lines) {
                        let mut hits = collector.sorted().iter();
                        for (distance, index) in distances.iter_mut().zip(indices.iter_mut()) {
                            let found = hits.next().map(|hit| (hit.distance, hit.row.into()));
                            (*distance, *index) = found.unwrap_or((f64::INFINITY, -1));
                        }
                    }
                    runtime.advance(batch.len());
                    Ok(work)
                });
                batches.sum::<Result<Work>>()
            })?;
        Ok(work.into_iter().sum())
    }
}

/// Rearranges one item per row so that the i-th belongs to row `order[i]`.
pub fn in_order<T: Default>(order: &[u32], by_row: impl Iterator<Item = T>) -> Vec<T> {
    let mut places = vec![0_u32; order.len()];
    for (place, &row) in order.iter().enumerate() {
        places[row as usize] = place as u32;
    }
    let mut items: Vec<T> = order.iter().map(|_| T::default()).collect();
    for (item, place) in by_row.zip(places) {
        items[place as usize] = item;
    }
    items
}
