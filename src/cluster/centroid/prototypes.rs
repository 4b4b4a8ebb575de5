//! K-prototypes (Huang 1997). Without nominal columns it is weighted k-means.

use std::ops::Range;

use ndarray::Array2;

use super::algorithm::{Algorithm, Assignment};
use super::points::Points;
use super::tally::Tally;
use crate::error::require;
use crate::kernel::centres::{CostTerms, cheapest, costs};
use crate::kernel::dispatch;
use crate::kernel::strips::STRIP;
use crate::memory::zeros;
use crate::{Result, Runtime};

/// Turns differences from a centre, of shape (rows, columns), into one cost per row.
/// A missing cell has the difference 0.
pub type CostFunction<'a> = &'a (dyn Fn(Array2<f64>) -> Result<Vec<f64>> + Sync);

pub struct Prototypes<'a> {
    pub points: &'a Points<'a>,
    pub terms: CostTerms,
    pub custom: Option<CostFunction<'a>>,
}

impl<'a> Prototypes<'a> {
    pub fn new(points: &'a Points, gamma: f64, custom: Option<CostFunction<'a>>) -> Self {
        Self { points, terms: points.cost_terms(gamma), custom }
    }

    fn assign_custom(
        &self,
        cost: CostFunction,
        centres: &[f64],
        chunk: &Range<usize>,
        out: &mut Assignment,
    ) -> Result<()> {
        out.labels.fill(0);
        out.costs.fill(f64::INFINITY);
        for (cluster, centre) in (0..).zip(centres.chunks(self.points.width())) {
            let mut differences = zeros((chunk.len(), centre.len()))?;
            for (row, mut line) in chunk.clone().zip(differences.outer_iter_mut()) {
                for ((difference, cell), value) in
                    line.iter_mut().zip(self.points.row(row)).zip(centre)
                {
                    *difference = if cell.is_nan() { 0.0 } else { cell - value };
                }
            }
            let costs = cost(differences)?;
            let (given, rows) = (costs.len(), chunk.len());
            require!(given == rows, "metric returned {given} costs for {rows} rows");
            for (row, cost) in costs.into_iter().enumerate() {
                require!(
                    cost.is_finite() && cost >= 0.0,
                    "metric returned {cost}; a cost must be finite and not negative"
                );
                if cost < out.costs[row] {
                    (out.labels[row], out.costs[row]) = (cluster, cost);
                }
            }
        }
        Ok(())
    }
}

impl Algorithm for Prototypes<'_> {
    type Learnt = ();

    fn points(&self) -> &Points<'_> {
        self.points
    }

    fn assign(
        &self,
        centres: &[f64],
        _: Option<&()>,
        chunk: &Range<usize>,
        out: &mut Assignment,
        runtime: &Runtime,
    ) -> Result<()> {
        if let Some(cost) = self.custom {
            return self.assign_custom(cost, centres, chunk, out);
        }
        let labels = out.labels.as_chunks_mut::<STRIP>().0;
        let strips = self.points.strips(chunk).zip(labels).zip(out.costs.as_chunks_mut().0);
        let strips = strips.zip(chunk.clone().step_by(STRIP));
        dispatch!(runtime.level(), simd => for (((strip, labels), least), row) in strips {
            self.points.look_ahead(row);
            if centres.len() == strip.len() {
                (*labels, *least) = ([0; STRIP], costs(simd, &self.terms, strip, centres));
            } else {
                (*labels, *least) = cheapest(simd, &self.terms, strip, centres);
            }
        });
        Ok(())
    }

    fn learn(&self, _: &[f64], _: &Tally, _: &Runtime) -> Result<()> {
        Ok(())
    }

    fn revive(&self, (): &mut (), _: usize, _: usize) -> Result<()> {
        Ok(())
    }
}
