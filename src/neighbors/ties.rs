//! The nearest rows with every row that ties with the last, so that their order decides nothing.

use std::sync::Mutex;

use ndarray::Array2;

use super::{Index, Queries};
use crate::runtime::lock;
use crate::tree::{Collector, Hit};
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
    /// The rows in all of `ties`, and in their last tier.
    rows: (usize, usize),
    limit: Hit,
    whole_up_to: f64,
    failure: Option<Error>,
}

impl<Size: Fn(u32) -> u32> Tied<Size> {
    pub fn new(k: usize, size_of: Size) -> Self {
        Self {
            ties: Vec::with_capacity(k.min(30) + 2),
            k,
            size_of,
            rows: (0, 0),
            limit: Hit::limit(f64::MAX),
            whole_up_to: f64::MAX,
            failure: None,
        }
    }

    /// Beyond `distance`, any of the tied rows will do.
    pub fn whole_up_to(self, distance: f64) -> Self {
        Self { whole_up_to: distance, ..self }
    }

    /// Ascending.
    pub fn found(self) -> Result<Vec<Tie>> {
        self.failure.map_or(Ok(self.ties), Err)
    }

    fn keep(&mut self, tie: Tie) -> Result<()> {
        memory::reserve(&mut self.ties, 1)?;
        let (size, (rows, last)) = (tie.size as usize, &mut self.rows);
        let edge = self.ties.last().map_or(-1.0, |last| last.distance);
        *rows += size;
        if tie.distance >= edge {
            *last = if tie.distance > edge { size } else { *last + size };
            self.ties.push(tie);
        } else {
            let place = self.ties.partition_point(|other| other.distance <= tie.distance);
            self.ties.insert(place, tie);
        }
        let last_tier = |ties: &[Tie]| {
            let edge = ties[ties.len() - 1].distance;
            ties.len() - ties.iter().rev().take_while(|tie| tie.distance == edge).count()
        };
        while *rows - *last >= self.k {
            self.ties.truncate(last_tier(&self.ties));
            *rows -= *last;
            *last = rows_in(&self.ties[last_tier(&self.ties)..]);
        }
        if *rows >= self.k {
            let distance = self.ties[self.ties.len() - 1].distance;
            let whole = distance <= self.whole_up_to;
            self.limit = if whole { Hit::limit(distance) } else { Hit { distance, row: 0 } };
        }
        Ok(())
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
