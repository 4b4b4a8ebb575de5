//! How far each column is associated with the others or with a target, by bias-corrected Cramér's V
//! (Bergsma 2013).

use rand::{RngExt, SeedableRng};

use super::{Distribution, Kind, Table};
use crate::random::Random;
use crate::{Result, Runtime, memory};

/// Enough rows to see any association that is strong enough to matter.
const SAMPLE_ROWS: usize = 20_000;
/// The chance that a table's worth of tests finds anything in pure noise.
const SIGNIFICANCE: f64 = 0.05;
/// A root sum of squares of V from which a column counts in full.
const CLEARLY_ASSOCIATED: f64 = 0.15;
const MAX_BINS: usize = 31;
const MISSING_BIN: u8 = MAX_BINS as u8;

/// A factor from 0 (noise) to 1 per column; all 1 where no two columns are associated.
pub fn association(table: Table, kinds: &[Kind], runtime: &Runtime) -> Result<Vec<f64>> {
    table.require_columns(kinds.len())?;
    let rows = sample_rows(table.rows());
    let binned = runtime.map(kinds.iter().enumerate(), |(column, &kind)| {
        let cells: Vec<f64> = rows.iter().map(|&row| table.cell(row, column)).collect();
        bin(&cells, kind)
    })?;
    let columns = kinds.len();
    let threshold = SIGNIFICANCE / (columns * columns.saturating_sub(1) / 2).max(1) as f64;
    runtime.expect(columns);
    let earlier = runtime.map(0..columns, |a| {
        runtime.advance(1);
        let squared_v = |b: usize| squared_v(&binned[a], &binned[b], threshold);
        memory::collect((0..a).map(squared_v))
    })?;
    let mut totals = vec![0.0; columns];
    for (a, row) in earlier.iter().enumerate() {
        for (b, squared) in row.iter().enumerate() {
            totals[a] += squared;
            totals[b] += squared;
        }
    }
    if totals.iter().all(|&total| total == 0.0) {
        return Ok(vec![1.0; columns]);
    }
    let factor = |total: &f64| (total.sqrt() / CLEARLY_ASSOCIATED).min(1.0);
    Ok(totals.iter().map(factor).collect())
}

/// One row at random from each stretch of the table, so that no period in it is hit.
fn sample_rows(rows: usize) -> Vec<usize> {
    let count = rows.min(SAMPLE_ROWS);
    let mut random = Random::seed_from_u64(0);
    let stretch = |step: usize| step * rows / count..(step + 1) * rows / count;
    (0..count).map(|i| random.random_range(stretch(i))).collect()
}

/// Bins full enough for a chi-squared test: runs of ordered values, or the frequent levels
/// on their own with the rare ones pooled.
fn bin(cells: &[f64], kind: Kind) -> Result<Vec<u8>> {
    let distribution = Distribution::of(cells, kind)?;
    let observed = distribution.observed();
    let fewest = match kind.is_ordered() {
        true => observed / f64::from(quantile_bins(&distribution)),
        false => (observed / MAX_BINS as f64).max(observed.sqrt() / 2.0),
    };
    let (mut bin, mut filling, mut left) = (0, 0.0, observed);
    let bins: Vec<u8> = (distribution.counted())
        .map(|(_, count)| {
            let current = bin;
            filling += count;
            left -= count;
            // The last few cells join the previous bin: a bin of one row fakes association.
            if filling >= fewest && left >= observed.sqrt() / 2.0 {
                (bin, filling) = ((bin + 1).min(MISSING_BIN - 1), 0.0);
            }
            current
        })
        .collect();
    let values = distribution.values();
    let bin_of = |cell: &f64| match cell.is_nan() {
        true => MISSING_BIN,
        false => bins[values.partition_point(|value| value < cell)],
    };
    memory::collect(cells.iter().map(bin_of))
}

/// The square of the corrected V, or 0 unless the p-value is below `threshold`.
fn squared_v(a: &[u8], b: &[u8], threshold: f64) -> f64 {
    let mut joint = [[0_u32; MAX_BINS + 1]; MAX_BINS + 1];
    for (&a, &b) in a.iter().zip(b) {
        joint[usize::from(a) & MAX_BINS][usize::from(b) & MAX_BINS] += 1;
    }
    let margin = |count: &dyn Fn(usize, usize) -> u32| -> Vec<(usize, f64)> {
        let total = |i| f64::from((0..MAX_BINS).map(|j| count(i, j)).sum::<u32>());
        let totals = (0..MAX_BINS).map(|i| (i, total(i)));
        totals.filter(|(_, total)| *total > 0.0).collect()
    };
    let (down, across) = (margin(&|i, j| joint[i][j]), margin(&|j, i| joint[i][j]));
    let (r, c) = (down.len() as f64 - 1.0, across.len() as f64 - 1.0);
    if r < 1.0 || c < 1.0 {
        return 0.0;
    }
    let n: f64 = down.iter().map(|(_, total)| total).sum();
    let mut phi_squared = -1.0;
    for &(i, row_total) in &down {
        for &(j, column_total) in &across {
            phi_squared += f64::from(joint[i][j]).powi(2) / (row_total * column_total);
        }
    }
    if chi_squared_tail(n * phi_squared.max(0.0), r * c) >= threshold {
        return 0.0;
    }
    corrected_square(phi_squared, r, c, n)
}

/// From the mean square contingency of `n` rows, in a table of `r + 1` by `c + 1` bins.
fn corrected_square(phi_squared: f64, r: f64, c: f64, n: f64) -> f64 {
    let corrected = |size: f64| size - size * size / (n - 1.0);
    let unbiased = (phi_squared - r * c / (n - 1.0)).max(0.0);
    let most = corrected(r).min(corrected(c));
    if most > 0.0 { (unbiased / most).min(1.0) } else { 0.0 }
}

/// A column with a bin for each level, however rare, and for each of a few numbers; else with
/// quantile bins.
#[derive(Debug)]
pub(crate) struct Bins {
    /// By row. A gap has the bin `count`.
    bins: Vec<u32>,
    count: usize,
}

impl Bins {
    pub fn of(cells: &[f64], kind: Kind) -> Result<Self> {
        let distribution = Distribution::of(cells, kind)?;
        let (count, mut quantiles) = (quantile_bins(&distribution), Vec::new());
        let ends = match kind.is_ordered() && distribution.values().len() > count as usize {
            true => {
                let shares = (1..count).map(|i| f64::from(i) / f64::from(count));
                // Else a greatest value that fills most rows would take all others into its bin.
                let highest = distribution.lower_quantile(1.0).next_down();
                quantiles
                    .extend(shares.map(|share| distribution.lower_quantile(share).min(highest)));
                &quantiles
            }
            false => distribution.values(),
        };
        let count = ends.len() + 1;
        let bin =
            |cell: &f64| if cell.is_nan() { count } else { ends.partition_point(|end| end < cell) };
        Ok(Self { bins: memory::collect(cells.iter().map(|cell| bin(cell) as u32))?, count })
    }

    /// Over the rows that have both. It is rounded, so that the order of the levels leaves no trace.
    pub fn cramers_v(&self, other: &Self) -> Result<f64> {
        let width = other.count + 1;
        let places = self.bins.iter().zip(&other.bins);
        let places = places.map(|(&a, &b)| a as usize * width + b as usize);
        let mut cells = if (self.count + 1) * width <= self.bins.len() + 256 {
            let mut counts = memory::zeroed::<u32>((self.count + 1) * width)?;
            places.for_each(|place| counts[place] += 1);
            memory::collect((0..).zip(counts).map(|(place, count)| (place, f64::from(count))))?
        } else {
            let mut places = memory::collect(places)?;
            places.sort_unstable();
            memory::collect(places.chunk_by(PartialEq::eq).map(|run| (run[0], run.len() as f64)))?
        };
        cells.retain(|&(at, count)| {
            count > 0.0 && at / width < self.count && at % width < other.count
        });
        let (mut down, mut across) =
            (memory::zeroed::<f64>(self.count)?, memory::zeroed::<f64>(width)?);
        for &(place, count) in &cells {
            down[place / width] += count;
            across[place % width] += count;
        }
        let freedom =
            |totals: &[f64]| totals.iter().filter(|&&total| total > 0.0).count() as f64 - 1.0;
        let terms = cells
            .iter()
            .map(|&(at, count)| count * count / (down[at / width] * across[at % width]));
        let phi_squared = terms.sum::<f64>() - 1.0;
        let square =
            corrected_square(phi_squared, freedom(&down), freedom(&across), down.iter().sum());
        Ok((square.sqrt() * 1e6).round() / 1e6)
    }
}

fn quantile_bins(distribution: &Distribution) -> u32 {
    (distribution.observed() / 20.0).sqrt().clamp(2.0, 10.0) as u32
}

/// By the cube-root approximation of Wilson and Hilferty.
fn chi_squared_tail(statistic: f64, freedom: f64) -> f64 {
    let variance = 2.0 / (9.0 * freedom);
    let z = ((statistic / freedom).cbrt() - 1.0 + variance) / variance.sqrt();
    0.5 * libm::erfc(z / std::f64::consts::SQRT_2)
}
