//! The means and variances of the whole table, and what is derived from them.

use super::driver::{Driver, Options, each_chunk};
use super::points::{Axis, Points};
use super::tally::Tally;
use crate::error::require;
use crate::{Result, Runtime};

/// The table as one cluster.
pub struct Overview {
    /// Each column's mean or mode; 0 in an empty column.
    centre: Vec<f64>,
    variances: Vec<f64>,
    /// Over the numeric columns that count.
    mean_variance: f64,
}

impl Overview {
    pub fn of(points: &Points, runtime: &Runtime) -> Result<Self> {
        let tally = Tally::of_all(points);
        let centre: Vec<f64> =
            (0..points.width()).map(|column| tally.centre(0, column).unwrap_or(0.0)).collect();
        let numeric = points.cost_terms(0.0).numeric;
        let sums = each_chunk(points, &centre, points.chunks(), runtime, |chunk, _, out| {
            let sums = numeric.iter().map(|&column| {
                let mut sum = |value: &dyn Fn(f64) -> f64| {
                    for (values, strip) in
                        out.costs.as_chunks_mut().0.iter_mut().zip(points.strips(&chunk))
                    {
                        *values = strip[column]
                            .0
                            .map(|cell| if cell.is_nan() { 0.0 } else { value(cell) });
                    }
                    points.weighted_sum(&chunk, &out.costs)
                };
                (sum(&|cell| (cell - centre[column]).powi(2)), sum(&|_| 1.0))
            });
            Ok(sums.collect::<Vec<_>>())
        })?;
        let mut variances = vec![0.0; points.width()];
        for (slot, &column) in numeric.iter().enumerate() {
            let (squares, weight) =
                sums.iter().fold((0.0, 0.0), |a, sums| (a.0 + sums[slot].0, a.1 + sums[slot].1));
            variances[column] = if weight > 0.0 { squares / weight } else { 0.0 };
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

    pub fn driver<'a, A>(&'a self, algorithm: &'a A, options: &'a Options) -> Driver<'a, A> {
        Driver {
            algorithm,
            options,
            overall: &self.centre,
            least_movement: options.tolerance * self.mean_variance,
        }
    }
}
