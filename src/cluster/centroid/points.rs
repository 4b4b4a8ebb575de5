//! The rows to cluster, scaled and laid out for the vector loops.

use std::ops::Range;

use ndarray::ArrayView2;

use crate::error::require;
use crate::kernel::centres::CostTerms;
use crate::kernel::strips::{STRIP, Strip};
use crate::kernel::{Aligned, prefetch};
use crate::runtime::chunks;
use crate::{Result, Runtime, memory};

/// Rows per task. Sums run over these fixed chunks, so that no result depends on the threads.
pub const CHUNK: usize = 64 * STRIP;

/// Tables up to this size stay in the cache from one pass to the next.
const CACHED_CELLS: usize = 1 << 20;

/// How one column enters a clustering.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    /// How much the column counts. With 0 it gets a centre, but has no say.
    pub weight: f64,
    /// The number of level codes; 0 for a numeric column.
    pub levels: usize,
    /// A number is used as (number − `shift`) · `scale`, with the root of the weight in `scale`.
    pub shift: f64,
    /// See `shift`.
    pub scale: f64,
}

impl Axis {
    /// A numeric column that is used as it is.
    pub const PLAIN: Self = Self { weight: 1.0, levels: 0, shift: 0.0, scale: 1.0 };

    pub(crate) fn numeric(weight: f64, shift: f64, unit: f64) -> Self {
        let scale = if weight > 0.0 { weight.sqrt() } else { 1.0 } / unit;
        Self { weight, levels: 0, shift, scale }
    }

    pub(crate) fn is_numeric(&self) -> bool {
        self.levels == 0
    }

    pub(crate) fn scaled(&self, value: f64) -> f64 {
        (value - self.shift) * self.scale
    }

    pub(crate) fn unscaled(&self, value: f64) -> f64 {
        value / self.scale + self.shift
    }
}

pub struct Points<'a> {
    pub axes: Vec<Axis>,
    /// By chunk, then strip, then column. The last strip is padded with zeros.
    strips: Vec<Vec<Strip>>,
    rows: usize,
    weights: Option<&'a [f64]>,
    pub gaps: bool,
}

impl<'a> Points<'a> {
    /// Takes the given rows, or all, of an array of shape (columns, rows) with any strides.
    pub fn new(
        cells: ArrayView2<f64>,
        rows: Option<&[usize]>,
        weights: Option<&'a [f64]>,
        axes: &[Axis],
        runtime: &Runtime,
    ) -> Result<Self> {
        let (width, count) = (axes.len(), rows.map_or(cells.ncols(), <[usize]>::len));
        require!(
            width > 0 && cells.nrows() == width,
            "{} columns, expected {width}",
            cells.nrows()
        );
        memory::ensure(8.0 * width as f64 * count as f64, "a copy of the table", "use a sample")?;
        let packed = runtime.map(chunks(count, CHUNK), |chunk| {
            let mut strips =
                memory::filled(Aligned([0.0; STRIP]), chunk.len().div_ceil(STRIP) * width)?;
            let mut gaps = false;
            for (strip, first) in strips.chunks_mut(width).zip(chunk.clone().step_by(STRIP)) {
                for ((packed, axis), column) in strip.iter_mut().zip(axes).zip(cells.outer_iter()) {
                    for (cell, row) in packed.0.iter_mut().zip(first..chunk.end) {
                        *cell = axis.scaled(column[rows.map_or(row, |rows| rows[row])]);
                        gaps |= cell.is_nan();
                    }
                }
            }
            Ok((strips, gaps))
        })?;
        let gaps = packed.iter().any(|chunk| chunk.1);
        let strips = packed.into_iter().map(|chunk| chunk.0).collect();
        Ok(Self { axes: axes.to_vec(), strips, rows: count, weights, gaps })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.axes.len()
    }

    pub fn chunks(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Send + use<> {
        chunks(self.rows, CHUNK)
    }

    /// The strips of a chunk, each with all its columns.
    #[inline(always)]
    pub fn strips(&self, chunk: &Range<usize>) -> std::slice::ChunksExact<'_, Strip> {
        self.strips[chunk.start / CHUNK].chunks_exact(self.width())
    }

    /// Starts to fetch a strip that comes soon after the one at `row`. A pass over many centres
    /// reads too slowly for the processor to do that by itself.
    #[inline(always)]
    pub fn look_ahead(&self, row: usize) {
        let row = row + 2 * STRIP;
        if row < self.rows && self.rows * self.width() > CACHED_CELLS {
            self.strip_of(row).iter().for_each(|column| prefetch(&column.0));
        }
    }

    #[inline(always)]
    fn strip_of(&self, row: usize) -> &[Strip] {
        &self.strips[row / CHUNK][row % CHUNK / STRIP * self.width()..][..self.width()]
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        self.strip_of(row).iter().map(move |column| column.0[row % STRIP])
    }

    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The sum over a chunk of each row's value times its weight.
    pub fn weighted_sum(&self, chunk: &Range<usize>, values: &[f64]) -> f64 {
        let values = ndarray::aview1(&values[..chunk.len()]);
        match self.weights {
            Some(weights) => values.dot(&ndarray::aview1(&weights[chunk.clone()])),
            None => values.sum(),
        }
    }

    /// The cost of k-prototypes.
    pub fn cost_terms(&self, gamma: f64) -> CostTerms {
        let counted = || self.axes.iter().enumerate().filter(|(_, axis)| axis.weight > 0.0);
        let nominal = counted().filter(|(_, axis)| !axis.is_numeric() && gamma > 0.0);
        CostTerms {
            numeric: counted().filter(|(_, axis)| axis.is_numeric()).map(|c| c.0).collect(),
            nominal: nominal.map(|(column, axis)| (column, gamma * axis.weight)).collect(),
            gaps: self.gaps,
        }
    }
}

/// Whether each row has a cell in a column that counts.
pub fn observed_rows(cells: ArrayView2<f64>, axes: &[Axis]) -> Result<Vec<bool>> {
    let mut observed = memory::zeroed::<bool>(cells.ncols())?;
    for (column, _) in cells.outer_iter().zip(axes).filter(|(_, axis)| axis.weight > 0.0) {
        ndarray::Zip::from(&mut observed)
            .and(column)
            .for_each(|seen, cell| *seen |= !cell.is_nan());
        if !observed.contains(&false) {
            break;
        }
    }
    Ok(observed)
}
