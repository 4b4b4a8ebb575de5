//! Weighted rows, and their distances to a few chosen ones.

use std::ops::Range;

use ndarray::Array2;

use crate::kernel::dispatch;
use crate::kernel::strips::{STRIP, Tile};
use crate::metric::NOTHING_IN_COMMON;
use crate::runtime::chunks;
use crate::{Metric, Result, Runtime, Table, memory};

/// Cell comparisons that repay handing a task to another thread.
const WORTH_A_THREAD: usize = 1 << 18;
/// Reading a row costs about as much as comparing it with this many others.
const READING: usize = 16;
/// Rows that are read at once.
const BLOCK: usize = 64;

#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub metric: &'a Metric,
    pub table: Table<'a>,
    pub weights: &'a [f64],
    pub runtime: &'a Runtime<'a>,
}

/// Copies of some rows, each with the weight that it stands for.
pub struct Sample {
    rows: Vec<u32>,
    cells: Array2<f64>,
    weights: Vec<f64>,
}

impl Sample {
    pub fn new(of: Rows, drawn: &[(u32, f64)]) -> Result<Self> {
        let rows = memory::collect(drawn.iter().map(|draw| draw.0))?;
        let weights = memory::collect(drawn.iter().map(|draw| draw.1))?;
        Ok(Self { cells: of.table.take(&rows)?, rows, weights })
    }

    /// The table's numbers for these rows of the sample.
    pub fn originals(&self, rows: &[u32]) -> Result<Vec<u32>> {
        memory::collect(rows.iter().map(|&row| self.rows[row as usize]))
    }

    pub fn view<'a>(&'a self, of: Rows<'a>) -> Rows<'a> {
        Rows { table: Table::of(&self.cells), weights: &self.weights, ..of }
    }
}

/// A few rows, laid out so that any other row is compared with all of them at once.
pub struct Chosen<'a> {
    metric: &'a Metric,
    tile: Tile<'a>,
    count: usize,
}

impl<'a> Chosen<'a> {
    pub fn all(metric: &'a Metric, table: Table) -> Result<Self> {
        let cells = metric.terms().len() * table.rows().next_multiple_of(STRIP);
        memory::ensure(8.0 * cells as f64, "a copy of the medoids", "use fewer clusters")?;
        let mut tile = Tile::with_room(metric, table.rows())?;
        tile.fill(table, 0..table.rows());
        Ok(Self { metric, tile, count: table.rows() })
    }

    pub fn among(rows: Rows<'a>, chosen: &[u32]) -> Result<Self> {
        Self::all(rows.metric, Table::new(rows.table.take(chosen)?.view())?)
    }

    /// Calls `each` with every one of `rows` and its distances to the chosen ones. It runs at the
    /// vector width, if it is inlined.
    #[inline(always)]
    pub fn visit(
        &self,
        table: Table,
        mut rows: impl Iterator<Item = u32>,
        runtime: &Runtime,
        mut each: impl FnMut(usize, &mut [f64]),
    ) -> Result<()> {
        let terms = self.metric.terms().len();
        let (mut block, mut cells) = (Vec::with_capacity(BLOCK), memory::zeroed(BLOCK * terms)?);
        let mut distances = memory::zeroed(self.count)?;
        loop {
            block.clear();
            block.extend(rows.by_ref().take(BLOCK));
            if block.is_empty() {
                return Ok(());
            }
            runtime.check()?;
            self.metric.gather_into(table, &block, &mut cells);
            dispatch!(runtime.level(), simd => {
                for (&row, cells) in block.iter().zip(cells.chunks_exact(terms)) {
                    self.tile.distances(simd, cells, &mut distances);
                    settle(&mut distances);
                    each(row as usize, &mut distances);
                }
            });
        }
    }
}

#[inline(always)]
pub fn settle(distances: &mut [f64]) {
    // Looking first spares most tables the masked stores, which are slow on AMD processors.
    if distances.iter().fold(false, |any, distance| any | distance.is_nan()) {
        distances
            .iter_mut()
            .filter(|each| each.is_nan())
            .for_each(|each| *each = NOTHING_IN_COMMON);
    }
}

/// The rows of a task that compares each with `others` rows. It does not depend on the threads.
pub fn rows_per_task(metric: &Metric, others: usize) -> usize {
    (WORTH_A_THREAD / (metric.terms().len() * (others + READING))).max(BLOCK)
}

pub fn numbers(rows: Range<usize>) -> Range<u32> {
    rows.start as u32..rows.end as u32
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        self.table.rows()
    }

    /// The rows that have a weight. Only they can be medoids.
    pub fn counted(&self) -> impl Iterator<Item = u32> {
        numbers(0..self.len()).filter(|&row| self.weights[row as usize] > 0.0)
    }

    /// Writes the distances of `rows` to the row `to`, which is 0 from itself.
    pub fn distances(&self, to: u32, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        let query: Vec<f64> = self.metric.cells(self.table, to as usize).collect();
        let (mut tile, size) = (Tile::new(self.metric)?, Tile::rows(self.metric));
        dispatch!(self.runtime.level(), simd => {
            for (part, out) in chunks(rows.len(), size).zip(out.chunks_mut(size)) {
                tile.fill(self.table, rows.start + part.start..rows.start + part.end);
                tile.distances(simd, &query, out);
                settle(out);
            }
        });
        if rows.contains(&(to as usize)) {
            out[to as usize - rows.start] = 0.0;
        }
        Ok(())
    }
}
