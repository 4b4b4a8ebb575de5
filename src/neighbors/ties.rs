//! The nearest rows with every row that ties with the last, so that their order decides nothing.

use std::sync::Mutex;

use ndarray::Array2;

use super::{Index, Queries};
use crate::runtime::lock;
use crate::tree::{Collector, Hit, KEPT_IN_ORDER};
use crate::{Error, Result, Runtime, Table, memory};

/// A searched row, which stands for `size` rows that are alike.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tie {
    pub distance: f64,
    pub row: u32,
    pub size: u32,
}

/// The runs of one distance among some ascending ties.
pub(crate) fn tiers(ties: &[Tie]) -> impl Iterator<Item = &[Tie]> {
    ties.chunk_by(|a, b| a.distance == b.distance)
}

/// How many rows some ties stand for.
pub(crate) fn rows_in(ties: &[Tie]) -> usize {
    ties.iter().map(|tie| tie.size as usize).sum()
}

/// Collects the fewest distances that hold `k` rows. `size_of` a row is 0 if it is not wanted.
pub(crate) struct Tied<Size> {
    ties: Vec<Tie>,
    k: usize,
    size_of: Size,
    /// The rows that were kept so far, and the number of ties at which they are next cut back.
    rows: usize,
    due: usize,
    limit: Hit,
    margin: f64,
    whole_up_to: f64,
    failure: Option<Error>,
}

impl<Size: Fn(u32) -> u32> Tied<Size> {
    pub fn new(k: usize, size_of: Size) -> Self {
        Self {
            ties: Vec::with_capacity(k.min(KEPT_IN_ORDER) + 2),
            k,
            size_of,
            rows: 0,
            due: 0,
            limit: Hit::limit(f64::MAX),
            margin: 0.0,
            whole_up_to: f64::MAX,
            failure: None,
        }
    }

    /// Rows that are further than the k-th by no more than `margin` tie with it.
    pub fn with_margin(self, margin: f64) -> Self {
        Self { margin, ..self }
    }

    /// Beyond `distance`, any of the tied rows will do.
    pub fn whole_up_to(self, distance: f64) -> Self {
        Self { whole_up_to: distance, ..self }
    }

    /// Ascending.
    pub fn found(mut self) -> Result<Vec<Tie>> {
        self.cut_back(true);
        self.failure.map_or(Ok(self.ties), Err)
    }

    fn keep(&mut self, tie: Tie) -> Result<()> {
        memory::reserve(&mut self.ties, 1)?;
        self.rows += tie.size as usize;
        let mut place = self.ties.len();
        if place < KEPT_IN_ORDER {
            let further = self.ties.iter().rev().take_while(|other| other.distance > tie.distance);
            place -= further.count();
        }
        self.ties.insert(place, tie);
        if self.rows >= self.k && self.ties.len() >= self.due {
            self.cut_back(false);
        }
        Ok(())
    }

    fn cut_back(&mut self, sorts: bool) {
        let key = |tie: &Tie| tie.distance.to_bits();
        let last = if self.ties.len() > self.k.max(KEPT_IN_ORDER) && !sorts {
            // Each tie stands for a row at least, so the k-th row is no further than this.
            Some(self.ties.select_nth_unstable_by_key(self.k - 1, key).1.distance)
        } else {
            self.ties.sort_unstable_by_key(key);
            let mut rows = 0;
            let reaches_k = |tie: &&Tie| {
                rows += tie.size as usize;
                rows >= self.k
            };
            self.ties.iter().find(reaches_k).map(|tie| tie.distance)
        };
        let Some(last) = last else { return };
        let distance = last + self.margin;
        self.ties.retain(|tie| tie.distance <= distance);
        self.due = self.ties.len() + self.ties.len().saturating_sub(KEPT_IN_ORDER) / 2;
        let whole = distance <= self.whole_up_to;
        self.limit = if whole { Hit::limit(distance) } else { Hit { distance, row: 0 } };
    }
}

impl<Size: Fn(u32) -> u32> Collector for Tied<Size> {
    #[inline(always)]
    fn limit(&self) -> Hit {
        self.limit
    }

    fn expects(&self) -> Option<usize> {
        Some(self.k.saturating_add(1))
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        if hit.precedes(self.limit)
            && let size @ 1.. = (self.size_of)(hit.row)
            && let Err(error) = self.keep(Tie { distance: hit.distance, row: hit.row, size })
        {
            (self.failure, self.limit) = (Some(error), Hit::CLOSED);
        }
    }
}

/// One line of `width` numbers per query, which `finish` writes from its full collector.
pub(crate) fn lines<C: Collector>(
    index: &Index,
    (queries, width): (Table, usize),
    start: impl Fn(u32) -> C + Sync,
    finish: impl Fn(u32, C, &mut [f64]) -> Result<()> + Sync,
    runtime: &Runtime,
) -> Result<Array2<f64>> {
    let mut result = memory::zeros((queries.rows(), width))?;
    let cells = result.as_slice_mut().unwrap_or_default();
    let lines = memory::collect(cells.chunks_mut(width).map(Mutex::new))?;
    let write = |row: u32, collector| finish(row, collector, &mut lock(&lines[row as usize]));
    index.collect(Queries::new(queries), start, write, runtime)?;
    Ok(result)
}
