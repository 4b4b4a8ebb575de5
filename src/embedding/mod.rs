//! Vectors whose squared Euclidean distance is Gower's distance.
//!
//! Each column owns a block of features. An ordered column is a thermometer: feature j is lit
//! when the value has passed the j-th gap between knots, with the amplitude √(gap · share), so
//! the squared differences add up to the distance along the column. An unordered column is
//! one-hot, with the amplitude √(share / 2).

mod block;
mod covariance;
mod projection;

use std::sync::Arc;

use ndarray::{Array2, ArrayViewMut2};

use self::block::{Block, Lit};
pub use self::projection::Projection;
use crate::error::require;
use crate::kernel::Real;
use crate::{Metric, Result, Runtime, Table, memory};

/// Output values per task.
const TASK_VALUES: usize = 1 << 20;
/// The finest resolution of a numeric column.
pub const MAX_BINS: usize = 1 << 16;

/// The feature map of a fitted metric.
///
/// ```
/// use mixdist::embedding::Embedding;
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let (cells, runtime) = (ndarray::array![[0.0, 1.0, 4.0]], Runtime::default());
/// let table = Table::new(cells.view())?;
/// let metric = Metric::fit(table, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
/// let embedding = Embedding::new(&metric, &[vec![0.0, 1.0, 4.0]], &[1.0], 4)?;
///
/// let vectors = embedding.features::<f64>(table, &runtime)?;
/// let difference = &vectors.row(0) - &vectors.row(1);
/// assert_eq!(difference.dot(&difference), 0.25);
/// # Ok::<(), mixdist::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Embedding {
    blocks: Arc<[Block]>,
    columns: usize,
    width: usize,
}

impl Embedding {
    /// Takes, per column, its [knots](crate::table::Summary::knots) and the value that stands in
    /// for a missing cell. No gap between knots will exceed 1 / `bins` of the range.
    pub fn new(
        metric: &Metric,
        knots: &[impl AsRef<[f64]>],
        fills: &[f64],
        bins: usize,
    ) -> Result<Self> {
        let columns = metric.columns().len();
        require!((1..=MAX_BINS).contains(&bins), "n_bins must be from 1 to {MAX_BINS}, got {bins}");
        require!(
            knots.len() == columns && fills.len() == columns,
            "knots and a fill are needed per column"
        );
        let numeric = knots.iter().map(AsRef::as_ref).filter(|knots| !knots.is_empty());
        let features: f64 = numeric.map(|knots| (bins + knots.len()) as f64).sum();
        memory::ensure(16.0 * features, "the features", "use fewer bins")?;
        let (mut blocks, mut width) = (Vec::new(), 0);
        for (position, column) in metric.columns().iter().enumerate().filter(|c| c.1.weight > 0.0) {
            let share = column.weight / metric.total_weight();
            let block = Block::new(
                position,
                column,
                share,
                knots[position].as_ref(),
                fills[position],
                bins,
                width,
            )?;
            width = block.features().end;
            blocks.push(block);
        }
        Ok(Self { blocks: blocks.into(), columns, width })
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

    /// Every feature of every row, in the shape (rows, width).
    pub fn features<T: Real>(&self, table: Table, runtime: &Runtime) -> Result<Array2<T>> {
        let mut out = output((table.rows(), self.width))?;
        self.features_into(table, out.view_mut(), runtime)?;
        Ok(out)
    }

    /// [`Self::features`], written to `out`.
    pub fn features_into<T: Real>(
        &self,
        table: Table,
        out: ArrayViewMut2<T>,
        runtime: &Runtime,
    ) -> Result<()> {
        let amplitudes: Vec<T> = memory::collect(self.amplitudes().map(T::from_f64))?;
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
    fn light(&self, table: Table, rows: std::ops::Range<usize>) -> Result<Vec<Lit>> {
        let mut lit = memory::filled(Lit::default(), rows.len() * self.blocks.len())?;
        for (slot, block) in self.blocks.iter().enumerate() {
            for (lit, row) in lit.chunks_exact_mut(self.blocks.len()).zip(rows.clone()) {
                lit[slot] = block.light(table, row);
            }
        }
        Ok(lit)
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
        require!(width > 0, "an embedding needs at least one feature");
        let out = memory::flat(out, (table.rows(), width))?;
        let batch = (TASK_VALUES / width.max(16 * self.blocks.len())).max(1);
        runtime.expect(table.rows());
        runtime.for_each(out.chunks_mut(batch * width).enumerate(), |(task, out)| {
            let rows = task * batch..task * batch + out.len() / width;
            runtime.advance(rows.len());
            write(&self.light(table, rows)?, out);
            Ok(())
        })
    }
}

fn output<T: Real>(shape: (usize, usize)) -> Result<Array2<T>> {
    let bytes = shape.0 as f64 * shape.1 as f64 * size_of::<T>() as f64;
    memory::ensure(bytes, "the embedding", "use fewer components or rows")?;
    memory::zeros(shape)
}
