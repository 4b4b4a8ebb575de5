//! Vectors whose squared Euclidean distance is Gower's distance.
//!
//! Each column owns a block of features. An ordered column is a thermometer: feature j is lit
//! when the value has passed the j-th gap between knots, with the amplitude √(gap · share), so
//! the squared differences add up to the distance along the column. An unordered column is
//! one-hot, with the amplitude √(share / 2).

mod block;
mod covariance;
mod projection;

use ndarray::ArrayViewMut2;

use self::block::{Block, Lit};
pub use self::projection::Projection;
use crate::error::require;
use crate::kernel::Real;
use crate::{Error, Metric, Result, Runtime, Table};

/// Output values per task.
const TASK_VALUES: usize = 1 << 20;
/// The finest resolution of a numeric column.
pub const MAX_BINS: usize = 1 << 16;

/// The feature map of a fitted metric.
#[derive(Clone, Debug)]
pub struct Embedding {
    blocks: Vec<Block>,
    columns: usize,
    width: usize,
}

impl Embedding {
    /// Takes, per column, its [knots](crate::table::Summary::knots) and the value that stands in
    /// for a missing cell. No gap between knots will exceed 1 / `bins` of the range.
    pub fn new(metric: &Metric, knots: &[Vec<f64>], fills: &[f64], bins: usize) -> Result<Self> {
        let columns = metric.columns().len();
        require!((1..=MAX_BINS).contains(&bins), "n_bins must be from 1 to {MAX_BINS}, got {bins}");
        require!(
            knots.len() == columns && fills.len() == columns,
            "knots and a fill are needed per column"
        );
        let (mut blocks, mut width) = (Vec::new(), 0);
        for (position, column) in metric.columns().iter().enumerate().filter(|c| c.1.weight > 0.0) {
            let share = column.weight / metric.total_weight();
            let block = Block::new(
                position,
                column,
                share,
                &knots[position],
                fills[position],
                bins,
                width,
            )?;
            width = block.features().end;
            blocks.push(block);
        }
        Ok(Self { blocks, columns, width })
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The columns that have features, each with its thresholds in its own units.
    ///
    /// An ordered column has a feature per threshold, then one for values below its range and
    /// one for those above. Any other has one per level, then one for unseen levels.
    pub fn layout(&self) -> impl Iterator<Item = (usize, &[f64])> {
        self.blocks.iter().map(|block| (block.column, block.thresholds()))
    }

    /// Writes every feature of every row to `out`, of shape (rows, width).
    pub fn features<T: Real>(
        &self,
        table: Table,
        out: ArrayViewMut2<T>,
        runtime: &Runtime,
    ) -> Result<()> {
        let amplitudes: Vec<T> = self.amplitudes().map(T::from_f64).collect();
        self.fill_rows(table, self.width, out, runtime, |rows, out| {
            for (lit, out) in rows.chunks_exact(self.blocks.len()).zip(out.chunks_mut(self.width)) {
                out.fill(T::default());
                for (block, lit) in self.blocks.iter().zip(lit) {
                    let run = block.run(lit);
                    out[run.clone()].copy_from_slice(&amplitudes[run.clone()]);
                    if let Some(rest) = block.remainder(lit, table) {
                        out[run.end] = T::from_f64(rest.next) * amplitudes[run.end];
                        out[rest.spare] = T::from_f64(rest.amount) * amplitudes[rest.spare];
                    }
                }
            }
        })
    }

    fn amplitudes(&self) -> impl Iterator<Item = f64> {
        self.blocks.iter().flat_map(|block| block.amplitudes.iter().copied())
    }

    /// What each of `rows` lights, by row and then block.
    fn light(&self, table: Table, rows: std::ops::Range<usize>) -> Vec<Lit> {
        let mut lit = vec![Lit::default(); rows.len() * self.blocks.len()];
        for (slot, block) in self.blocks.iter().enumerate() {
            for (lit, row) in lit.chunks_exact_mut(self.blocks.len()).zip(rows.clone()) {
                lit[slot] = block.light(table, row);
            }
        }
        lit
    }

    /// Calls `write` with what some rows light and their part of `out`.
    fn fill_rows<T: Real>(
        &self,
        table: Table,
        width: usize,
        out: ArrayViewMut2<T>,
        runtime: &Runtime,
        write: impl Fn(&[Lit], &mut [T]) + Sync,
    ) -> Result<()> {
        table.require_columns(self.columns)?;
        let shape = (table.rows(), width);
        require!(out.dim() == shape && width > 0, "the output must have the shape {shape:?}");
        let out = out
            .into_slice()
            .ok_or_else(|| Error::Invalid("the output must be contiguous".into()))?;
        let batch = (TASK_VALUES / width.max(16 * self.blocks.len())).max(1);
        runtime.expect(table.rows());
        runtime.for_each(out.chunks_mut(batch * width).enumerate(), |(task, out)| {
            let rows = task * batch..task * batch + out.len() / width;
            runtime.advance(rows.len());
            write(&self.light(table, rows), out);
            Ok(())
        })
    }
}
