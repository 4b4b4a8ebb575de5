//! The means and variances of the whole table, and what is derived from them.

use super::algorithm::each_chunk;
use super::driver::{Driver, Options};
use super::points::{Axis, Points};
use super::tally::{Tally, UNASSIGNED};
use crate::error::require;
use crate::kernel::strips::STRIP;
use crate::{Result, Runtime};

/// The table as one cluster.
pub struct Overview {
    /// Each column's mean or mode; 0 in an empty column.
    pub centre: Vec<f64>,
    variances: Vec<f64>,
    /// Over the numeric columns that count.
    mean_variance: f64,
}

impl Overview {
    pub fn of(points: &Points, runtime: &Runtime) -> Result<Self> {
        let (axes, numeric) = (&points.axes, points.cost_terms(0.0).numeric);
        let observed = column_sums(points, &numeric, |_, _| 1.0, runtime)?;
        let mean = |sums: Vec<f64>| -> Vec<f64> {
            sums.iter()
                .zip(&observed)
                .map(|(sum, &weight)| if weight > 0.0 { sum / weight } else { 0.0 })
                .collect()
        };
        let mut centre = mean(column_sums(points, &numeric, |_, cell| cell, runtime)?);
        let variances = mean(column_sums(
            points,
            &numeric,
            |column, cell| (cell - centre[column]).powi(2),
            runtime,
        )?);
        if !axes.iter().all(Axis::is_numeric) {
            let mut tally = Tally::new(axes, 1)?;
            (0..points.rows()).for_each(|row| tally.shift(points, row, UNASSIGNED, 0));
            for column in (0..axes.len()).filter(|&column| !axes[column].is_numeric()) {
                centre[column] = tally.centre(0, column, 0.0).unwrap_or(0.0);
            }
        }
        let mean_variance = variances.iter().sum::<f64>() / numeric.len().max(1) as f64;
        require!(
            mean_variance.is_finite(),
            "the values or weights are too large: their squares overflow"
        );
        Ok(Self { centre, variances, mean_variance })
    }

    /// The standard deviation of a column that counts, in units of its range.
    fn deviation(&self, column: usize, axis: &Axis) -> Option<f64> {
        (axis.is_numeric() && axis.weight > 0.0)
            .then(|| (self.variances[column] / axis.weight).sqrt())
    }

    pub fn huang(&self, axes: &[Axis]) -> f64 {
        let deviations =
            axes.iter().enumerate().filter_map(|(column, axis)| self.deviation(column, axis));
        let (sum, count) =
            deviations.fold((0.0, 0.0), |(sum, count), deviation| (sum + deviation, count + 1.0));
        if sum > 0.0 { sum / count } else { 1.0 }
    }

    pub fn standardising(&self, axes: &[Axis]) -> Vec<Axis> {
        let axes =
            axes.iter().enumerate().map(|(column, axis)| match self.deviation(column, axis) {
                Some(deviation) if deviation > 1e-12 => Axis {
                    shift: axis.unscaled(self.centre[column]),
                    scale: (axis.scale / deviation).min(f64::MAX),
                    ..*axis
                },
                _ => *axis,
            });
        axes.collect()
    }

    pub fn driver<'a, A>(
        &'a self,
        (algorithm, on_sample): &'a (A, Option<A>),
        options: &'a Options,
    ) -> Driver<'a, A> {
        Driver {
            algorithm,
            on_sample: on_sample.as_ref(),
            options,
            overall: &self.centre,
            least_movement: options.tolerance * self.mean_variance,
        }
    }
}

/// Per column, the weighted sum of `value` over the observed cells; 0 outside `columns`.
fn column_sums(
    points: &Points,
    columns: &[usize],
    value: impl Fn(usize, f64) -> f64 + Sync,
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    let zeros = vec![0.0; points.width()];
    let parts = each_chunk(points, &zeros, points.chunks(), runtime, |chunk, _, out| {
        let mut sums = zeros.clone();
        for &column in columns {
            for (values, strip) in
                out.costs.as_chunks_mut::<STRIP>().0.iter_mut().zip(points.strips(&chunk))
            {
                for (term, &cell) in values.iter_mut().zip(&strip[column].0) {
                    *term = if cell.is_nan() { 0.0 } else { value(column, cell) };
                }
            }
            sums[column] = points.weighted_sum(&chunk, &out.costs);
        }
        Ok(sums)
    })?;
    Ok((0..points.width()).map(|column| parts.iter().map(|sums| sums[column]).sum()).collect())
}
