//! What sets one clusterer apart, and how a pass over the rows is shared among threads.

use std::ops::Range;

use super::points::{CHUNK, Points};
use super::tally::Tally;
use crate::{Result, Runtime};

/// Cells that one pass must have for its chunks to be worth a second thread.
const WORTH_A_THREAD: usize = 1 << 21;

/// The labels and costs of one chunk. Entries past its end mean nothing.
pub struct Assignment {
    pub labels: [u32; CHUNK],
    pub costs: [f64; CHUNK],
}

impl Assignment {
    pub fn new() -> Self {
        Self { labels: [0; CHUNK], costs: [0.0; CHUNK] }
    }
}

/// What sets one clusterer apart. Centres are given one after another.
pub trait Algorithm: Sync {
    /// What it learns beside the centres.
    type Learnt: Send + Sync;

    fn points(&self) -> &Points<'_>;

    /// Assigns a chunk by what has been learnt, or else by the distance to the centres alone.
    fn assign(
        &self,
        centres: &[f64],
        learnt: Option<&Self::Learnt>,
        chunk: &Range<usize>,
        out: &mut Assignment,
        runtime: &Runtime,
    ) -> Result<()>;

    fn learn(&self, centres: &[f64], tally: &Tally, runtime: &Runtime) -> Result<Self::Learnt>;

    /// Makes `cluster`, whose centre now lies on `row`, win that row.
    fn revive(&self, learnt: &mut Self::Learnt, cluster: usize, row: usize) -> Result<()>;
}

/// Deals the chunks, each with its item, into tasks that are long enough to be worth a thread
/// and to repay `overhead` values of their own. The tasks do not depend on the thread count.
pub fn tasks<I>(
    points: &Points,
    centres: &[f64],
    overhead: usize,
    items: impl ExactSizeIterator<Item = I>,
) -> Vec<Vec<(Range<usize>, I)>> {
    let rows = (WORTH_A_THREAD / centres.len().max(16)).max(8 * overhead / points.width());
    let per_task = (rows / CHUNK).max(1);
    let mut chunks = points.chunks().zip(items);
    (0..chunks.len().div_ceil(per_task)).map(|_| chunks.by_ref().take(per_task).collect()).collect()
}

/// Runs `work` on each chunk of `points`, on all threads if a pass over `centres` is long enough.
pub fn each_chunk<I: Send, T: Send>(
    points: &Points,
    centres: &[f64],
    items: impl ExactSizeIterator<Item = I> + Send,
    runtime: &Runtime,
    work: impl Fn(Range<usize>, I, &mut Assignment) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let done = runtime.map(tasks(points, centres, 0, items), |chunks| {
        let mut scratch = Assignment::new();
        let results = chunks.into_iter().map(|(chunk, item)| work(chunk, item, &mut scratch));
        results.collect::<Result<Vec<T>>>()
    })?;
    Ok(done.into_iter().flatten().collect())
}
