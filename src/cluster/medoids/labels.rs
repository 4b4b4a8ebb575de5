//! Labelling rows by their nearest medoids.

use ndarray::{Array2, ArrayViewMut2};

use super::rows::{Chosen, numbers, rows_per_task, settle};
use super::swaps::Nearest;
use crate::cluster::Prediction;
use crate::error::require;
use crate::memory::zeros;
use crate::runtime::chunks;
use crate::{Metric, Result, Runtime, Table, memory};

/// Medoids, ready to take new rows. A pair with no column in common is at the distance 1.
///
/// ```
/// use mixdist::cluster::Medoids;
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let (centres, rows) = (ndarray::array![[0.0, 8.0]], ndarray::array![[7.0, 2.0]]);
/// let (centres, rows) = (Table::new(centres.view())?, Table::new(rows.view())?);
/// let runtime = Runtime::default();
/// let metric = Metric::fit(centres, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
/// let medoids = Medoids::new(&metric, centres)?;
/// assert_eq!(medoids.predict(rows, &runtime)?.labels, [1, 0]);
/// assert_eq!(medoids.transform(rows, &runtime)?, ndarray::array![[0.875, 0.125], [0.25, 0.75]]);
/// # Ok::<(), mixdist::Error>(())
/// ```
pub struct Medoids<'a> {
    metric: &'a Metric,
    centres: Table<'a>,
    chosen: Chosen<'a>,
}

impl<'a> Medoids<'a> {
    /// Each row of `centres` is a medoid.
    pub fn new(metric: &'a Metric, centres: Table<'a>) -> Result<Self> {
        metric.require_fit(centres)?;
        require!(centres.rows() > 0, "there must be at least one medoid");
        Ok(Self { metric, centres, chosen: Chosen::all(metric, centres)? })
    }

    /// Each row's nearest medoid and its distance. Among equally near ones, a copy of the row wins,
    /// or else the first.
    pub fn predict(&self, table: Table, runtime: &Runtime) -> Result<Prediction> {
        runtime.expect(table.rows());
        self.label(table, runtime)
    }

    pub(super) fn label(&self, table: Table, runtime: &Runtime) -> Result<Prediction> {
        self.metric.require_fit(table)?;
        let observed = observed(self.metric, table)?;
        let (mut labels, mut costs) =
            (memory::filled(-1, table.rows())?, memory::zeroed(table.rows())?);
        let size = rows_per_task(self.metric, self.centres.rows());
        let tasks =
            chunks(table.rows(), size).zip(labels.chunks_mut(size)).zip(costs.chunks_mut(size));
        runtime.for_each(tasks, |((part, labels), costs)| {
            runtime.advance(part.len());
            let rows = numbers(part.clone()).filter(|&row| observed[row as usize]);
            self.chosen.visit(table, rows, runtime, |row, distances| {
                let slot = self.nearest(table, row, distances);
                (labels[row - part.start], costs[row - part.start]) =
                    (slot as i64, distances[slot]);
            })
        })?;
        Ok(Prediction { labels, costs })
    }

    fn nearest(&self, table: Table, row: usize, distances: &[f64]) -> usize {
        let nearest = Nearest::of(distances);
        let (first, [least, second]) = (nearest.slots[0] as usize, nearest.distances);
        if least < second {
            return first;
        }
        // Gaps can put a medoid as near to another as to itself.
        let is_copy = |slot| self.metric.are_copies((table, row), (self.centres, slot));
        (first..distances.len())
            .find(|&slot| distances[slot] == least && is_copy(slot))
            .unwrap_or(first)
    }

    /// Each row's distance to each medoid, in the shape (rows, medoids).
    pub fn transform(&self, table: Table, runtime: &Runtime) -> Result<Array2<f64>> {
        let mut out = zeros((table.rows(), self.centres.rows()))?;
        self.transform_into(table, out.view_mut(), runtime)?;
        Ok(out)
    }

    /// Writes the values of [`Self::transform`].
    pub fn transform_into(
        &self,
        table: Table,
        mut out: ArrayViewMut2<f64>,
        runtime: &Runtime,
    ) -> Result<()> {
        crate::pairwise_into(self.metric, table, self.centres, out.view_mut(), runtime)?;
        settle(out.as_slice_mut().unwrap_or_default());
        Ok(())
    }
}

/// Whether each row has a cell in a column that counts.
pub fn observed(metric: &Metric, table: Table) -> Result<Vec<bool>> {
    let mut observed = memory::zeroed::<bool>(table.rows())?;
    for term in metric.terms() {
        let cells = observed.iter_mut().zip(table.column(term.column));
        cells.for_each(|(seen, cell)| *seen |= !cell.is_nan());
        if !observed.contains(&false) {
            break;
        }
    }
    Ok(observed)
}
