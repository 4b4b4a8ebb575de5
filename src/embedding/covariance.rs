//! The covariance of the features, from which the principal axes come.
//!
//! The routines tally by the last feature that a cell lights, and then spread each tally over
//! the run that ends there. Remainders are left out: fitted rows have none within their range.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, s};

use super::{Block, Embedding, Lit, Projection};
use crate::error::require;
use crate::runtime::chunks;
use crate::{Result, Runtime, Table, memory};

/// Rows whose lit features are held at once.
const BATCH: usize = 1 << 14;

impl Embedding {
    /// The covariance matrix over the rows of `table`, from the columns' joint histograms.
    pub fn covariance(&self, table: Table, runtime: &Runtime) -> Result<Array2<f64>> {
        let mut joint = self.tallies(table, self.width)?;
        for rows in chunks(table.rows(), BATCH) {
            let lit = self.light(table, rows)?;
            self.tally(&lit, joint.view_mut(), runtime, |_, lit, tally| {
                for last in self.blocks.iter().zip(lit).filter_map(|(block, lit)| block.last(lit)) {
                    tally[last] += 1.0;
                }
            })?;
        }
        self.spread(joint.view_mut());
        self.spread(joint.view_mut().reversed_axes());
        joint /= table.rows() as f64;
        // A feature is 0 or its amplitude, so its mean follows from its mean square.
        let means = joint.diag().into_iter().zip(self.amplitudes());
        let means: Array1<f64> =
            means.map(|(square, a)| if a > 0.0 { square / a } else { 0.0 }).collect();
        for (mut row, &mean) in joint.outer_iter_mut().zip(&means) {
            row.scaled_add(-mean, &means);
        }
        Ok(joint)
    }

    /// The covariance matrix times `axes`, for when the matrix itself is too wide.
    pub fn covariance_times(
        &self,
        table: Table,
        axes: ArrayView2<f64>,
        runtime: &Runtime,
    ) -> Result<Array2<f64>> {
        let mut product = self.tallies(table, axes.ncols())?;
        memory::ensure(
            8.0 * table.rows() as f64 * axes.ncols() as f64,
            "the principal axes",
            "use fewer",
        )?;
        let mut scores = Projection::<f64>::onto(self, axes)?.apply(table, runtime)?;
        scores -= &(scores.sum_axis(Axis(0)) / table.rows() as f64);
        for rows in chunks(table.rows(), BATCH) {
            let lit = self.light(table, rows.clone())?;
            self.tally(&lit, product.view_mut(), runtime, |row, _, tally| {
                let scores = scores.row(rows.start + row);
                let scores = scores.as_slice().unwrap_or_default();
                tally.iter_mut().zip(scores).for_each(|(sum, score)| *sum += score);
            })?;
        }
        self.spread(product.view_mut());
        Ok(product / table.rows() as f64)
    }

    /// The sum of the features' variances.
    pub fn variance(&self, table: Table, runtime: &Runtime) -> Result<f64> {
        let mut sums = self.tallies(table, 1)?;
        for rows in chunks(table.rows(), BATCH) {
            let lit = self.light(table, rows)?;
            self.tally(&lit, sums.view_mut(), runtime, |_, _, tally| tally[0] += 1.0)?;
        }
        self.spread(sums.view_mut());
        let means = sums.iter().map(|sum| sum / table.rows() as f64);
        Ok(means.zip(self.amplitudes()).map(|(mean, amplitude)| mean * (amplitude - mean)).sum())
    }

    fn tallies(&self, table: Table, columns: usize) -> Result<Array2<f64>> {
        table.require_columns(self.columns)?;
        require!(table.rows() > 0, "a covariance needs rows");
        memory::ensure(
            8.0 * self.width as f64 * columns as f64,
            "the principal axes",
            "use fewer",
        )?;
        memory::zeros((self.width, columns))
    }

    /// Calls `add` with each row's number, what it lights, and its tally in each block.
    fn tally(
        &self,
        lit: &[Lit],
        tallies: ArrayViewMut2<f64>,
        runtime: &Runtime,
        add: impl Fn(usize, &[Lit], &mut [f64]) + Sync,
    ) -> Result<()> {
        let columns = tallies.ncols();
        let mut rest = tallies.into_slice().unwrap_or_default();
        let own = |block: &Block| rest.split_off_mut(..block.features().len() * columns);
        let by_block: Vec<_> = self.blocks.iter().filter_map(own).collect();
        runtime.for_each(by_block.into_iter().enumerate(), |(slot, tallies)| {
            for (row, lit) in lit.chunks_exact(self.blocks.len()).enumerate() {
                if let Some(last) = (lit[slot].count as usize).checked_sub(1) {
                    add(row, lit, &mut tallies[last * columns..][..columns]);
                }
            }
            Ok(())
        })
    }

    /// Turns sums by last lit feature into sums weighted by each feature's value.
    fn spread(&self, mut tallies: ArrayViewMut2<f64>) {
        for block in self.blocks.iter() {
            for feature in block.thermometer().skip(1).rev() {
                let (mut before, this) =
                    tallies.multi_slice_mut((s![feature - 1, ..], s![feature, ..]));
                before += &this;
            }
        }
        for (mut row, amplitude) in tallies.outer_iter_mut().zip(self.amplitudes()) {
            row *= amplitude;
        }
    }
}
