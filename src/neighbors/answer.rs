//! Runs a searcher over batches of queries, on all threads, and lays the answers out.

use ndarray::{Array2, ArrayViewMut2};

use crate::error::require;
use crate::kernel::prefetch;
use crate::tree::{BATCH, Collector, Hit, NO_ROW, Nearest, Queries, Searcher, Work};
use crate::{Result, Runtime, memory};

/// What is asked about each query.
pub trait Question {
    type Collector: Collector;
    type Answer;

    fn collector(&self, queries: Queries, row: u32) -> Self::Collector;

    fn answer(
        self,
        searcher: &dyn Searcher<Self::Collector>,
        queries: Queries,
        runtime: &Runtime,
    ) -> Result<Self::Answer>;
}

/// Queries per task: few enough for every thread to get several tasks, unless all is tiny.
pub fn task_size(searched_rows: usize, queries: usize, runtime: &Runtime) -> usize {
    let worth_a_thread = (1 << 16) / searched_rows.max(1);
    let even_share = queries.div_ceil(4 * runtime.threads());
    even_share.max(worth_a_thread).clamp(1, 4 * BATCH)
}

/// Each query's nearest rows, ascending, ties by lower row. Places that no row can fill hold
/// infinity and −1.
#[derive(Clone, Debug)]
pub struct Neighbors {
    /// Of shape (queries, k).
    pub distances: Array2<f64>,
    /// The rows at those distances.
    pub indices: Array2<i64>,
    /// What it took to find them.
    pub work: Work,
}

impl Neighbors {
    /// Allocates the two arrays, and has `fill` write them.
    pub(super) fn filled_by(
        shape: (usize, usize),
        fill: impl FnOnce(ArrayViewMut2<f64>, ArrayViewMut2<i64>) -> Result<Work>,
    ) -> Result<Self> {
        Self::ensure_room(shape)?;
        let (mut distances, mut indices) = (memory::zeros(shape)?, memory::zeros(shape)?);
        let work = fill(distances.view_mut(), indices.view_mut())?;
        Ok(Self { distances, indices, work })
    }

    pub(crate) fn ensure_room((queries, k): (usize, usize)) -> Result<()> {
        let what = format!("{k} neighbours for each of {queries} rows");
        memory::ensure(16.0 * queries as f64 * k as f64, &what, "ask for fewer at a time")
    }
}

/// Any collector per query, and what is made of it once it is full.
pub struct Custom<Start, Finish> {
    pub start: Start,
    pub finish: Finish,
}

impl<C, T, Start, Finish> Question for Custom<Start, Finish>
where
    C: Collector,
    T: Send,
    Start: Fn(u32) -> C + Sync,
    Finish: Fn(u32, C) -> Result<T> + Sync,
{
    type Collector = C;
    type Answer = Vec<T>;

    fn collector(&self, _: Queries, row: u32) -> C {
        (self.start)(row)
    }

    fn answer(
        self,
        searcher: &dyn Searcher<Self::Collector>,
        queries: Queries,
        runtime: &Runtime,
    ) -> Result<Vec<T>> {
        let order = searcher.order(queries, runtime)?;
        // Few at a time where each takes long, so that a cancellation is seen.
        let expected = order.first().and_then(|&row| (self.start)(row).expects()).unwrap_or(1);
        let most = ((1 << 16) / expected.max(1)).clamp(1, BATCH);
        let size = task_size(searcher.rows(), order.len(), runtime).min(most);
        runtime.expect(order.len());
        let answers = runtime.map(order.chunks(size), |batch| {
            let mut collectors: Vec<C> = batch.iter().map(|&row| (self.start)(row)).collect();
            searcher.find(queries.table, batch, &mut collectors, runtime)?;
            runtime.advance(batch.len());
            let finished = batch.iter().zip(collectors).map(|(&row, c)| (self.finish)(row, c));
            finished.collect::<Result<Vec<T>>>()
        })?;
        let mut by_row = memory::collect(order.iter().map(|_| None))?;
        for (&row, answer) in order.iter().zip(answers.into_iter().flatten()) {
            by_row[row as usize] = Some(answer);
        }
        memory::collect(by_row.into_iter().flatten())
    }
}

/// The k nearest rows of each query, written to two arrays of shape (queries, k).
pub struct KNearest<'a> {
    k: usize,
    distances: &'a mut [f64],
    indices: &'a mut [i64],
    ceilings: Option<&'a [f64]>,
}

impl<'a> KNearest<'a> {
    pub fn new<'b: 'a, 'c: 'a>(
        queries: Queries,
        distances: ArrayViewMut2<'b, f64>,
        indices: ArrayViewMut2<'c, i64>,
        ceilings: Option<&'a [f64]>,
    ) -> Result<Self> {
        let (rows, k) = (queries.table.rows(), distances.ncols());
        require!(k > 0, "at least one neighbour must be asked for");
        require!(ceilings.is_none_or(|c| c.len() == rows), "one ceiling per query is needed");
        let distances = memory::flat(distances, (rows, k))?;
        Ok(Self { k, distances, indices: memory::flat(indices, (rows, k))?, ceilings })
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

    fn answer(
        self,
        searcher: &dyn Searcher<Self::Collector>,
        queries: Queries,
        runtime: &Runtime,
    ) -> Result<Work> {
        let (k, ceilings) = (self.k, self.ceilings);
        let order = searcher.order(queries, runtime)?;
        let size = task_size(searcher.rows(), order.len(), runtime);
        let mut lines =
            in_order(&order, self.distances.chunks_mut(k).zip(self.indices.chunks_mut(k)))?;
        runtime.expect(order.len());
        // A query's own row is dropped afterwards, so that equal queries can share one search.
        let wanted = k + usize::from(queries.own);
        let alike = |&a: &u32, &b: &u32| {
            searcher.are_alike(queries.table, a, b) && ceiling(ceilings, a) == ceiling(ceilings, b)
        };
        let work =
            runtime.map(order.chunks(size).zip(lines.chunks_mut(size)), |(rows, lines)| {
                let runs: Vec<&[u32]> = rows.chunk_by(alike).collect();
                let collectors =
                    (0..runs.len().min(BATCH)).map(|_| Nearest::with_room(wanted, searcher.rows()));
                let mut collectors = collectors.collect::<Result<Vec<_>>>()?;
                let mut lines = lines.iter_mut();
                let batches = runs.chunks(BATCH).map(|runs| {
                    let batch: Vec<u32> = runs.iter().map(|run| run[0]).collect();
                    let collectors = &mut collectors[..batch.len()];
                    for (collector, &row) in collectors.iter_mut().zip(&batch) {
                        collector.restart(NO_ROW, ceiling(ceilings, row));
                    }
                    let work = searcher.find(queries.table, &batch, collectors, runtime)?;
                    for (distances, indices) in lines.as_slice().iter().take(BATCH) {
                        prefetch(&distances[..k.min(16)]);
                        prefetch(&indices[..k.min(16)]);
                    }
                    for (collector, run) in collectors.iter_mut().zip(runs) {
                        let hits = collector.sorted();
                        for (&row, (distances, indices)) in run.iter().zip(&mut lines) {
                            write_line(hits, queries.excluded(row), distances, indices);
                        }
                    }
                    runtime.advance(runs.iter().map(|run| run.len()).sum());
                    Ok(work)
                });
                batches.sum::<Result<Work>>()
            })?;
        Ok(work.into_iter().sum())
    }
}

fn write_line(hits: &[Hit], excluded: u32, distances: &mut [f64], indices: &mut [i64]) {
    let mut hits = hits.iter().filter(|hit| hit.row != excluded);
    for (distance, index) in distances.iter_mut().zip(indices) {
        let found = hits.next().map(|hit| (hit.distance, hit.row.into()));
        (*distance, *index) = found.unwrap_or((f64::INFINITY, -1));
    }
}

/// Rearranges one item per row so that the i-th belongs to row `order[i]`.
pub fn in_order<T: Default>(order: &[u32], by_row: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let mut places = memory::zeroed::<u32>(order.len())?;
    for (place, &row) in order.iter().enumerate() {
        places[row as usize] = place as u32;
    }
    let mut items = memory::collect(order.iter().map(|_| T::default()))?;
    for (item, place) in by_row.zip(places) {
        items[place as usize] = item;
    }
    Ok(items)
}
