//! The propensity score: a ridge logistic regression of a row's table on its cells.
//!
//! A number has one coefficient, per standard deviation, and a level or a gap has one that is looked
//! up by its code. So no one-hot matrix is made, and a pass costs the same for any number of levels.
//! The ridge keeps every score finite. The loss is lowered by L-BFGS.

use std::collections::VecDeque;
use std::ops::Range;

use ndarray::{Array1, Array2};

use crate::error::require;
use crate::runtime::chunks;
use crate::table::{Distribution, MAX_ROWS};
use crate::{Column, Kind, Metric, Result, Runtime, Table, memory};

/// The loss gains half of this times each squared coefficient, but for the intercept.
const RIDGE: f64 = 1.0;
const REMEMBERED_STEPS: usize = 20;
const MOST_STEPS: usize = 500;
/// The loss per row that may be left to gain. Scores are then right to about a thousandth.
const TOLERANCE: f64 = 1e-9;
const BLOCK: usize = 1024;
/// The gradient is added up in at most so many parts, whatever the threads.
const PARTS: usize = 16;

/// Two tables with the logit of the score as a last column, and the metric for them.
#[derive(Clone, Debug)]
pub struct Scored {
    /// The given one, with half of the distance going to the logit.
    pub metric: Metric,
    /// Of shape (columns + 1, rows).
    pub cells: [Array2<f64>; 2],
    /// The standard deviation of the logit over both tables.
    pub deviation: f64,
}

/// Fits the score on the columns that `metric` gives a weight.
pub fn with_propensity(metric: &Metric, tables: [Table; 2], runtime: &Runtime) -> Result<Scored> {
    tables.iter().try_for_each(|&table| metric.require_fit(table))?;
    require!(
        tables.iter().all(|table| table.rows() > 0),
        "a propensity score needs rows in both tables"
    );
    let design = Design::new(metric, tables, runtime)?;
    let logits = design.fit(runtime)?;
    let (mean, count) = (logits.iter().sum::<f64>() / logits.len() as f64, logits.len() as f64);
    let squares: f64 = logits.iter().map(|logit| (logit - mean).powi(2)).sum();
    let spread = Distribution::of(&logits, Kind::Numeric)?.spread(Kind::Numeric);
    // Two rows are on average as far apart as before, so a caliper keeps its meaning.
    let expected = metric.expected_distance();
    let range = Some(spread / expected).filter(|range| range.is_normal() && spread > 1e-9);
    let (kind, weight) = (Kind::Numeric, metric.total_weight());
    let logit = Column {
        kind,
        weight,
        low: 0.0,
        range: range.unwrap_or(1.0),
        levels: 0,
        expected,
        median: mean,
    };
    let extended = |table: Table, logits: &[f64]| {
        let mut cells = memory::zeros((table.columns() + 1, table.rows()))?;
        let columns = (0..table.columns()).map(|column| table.column(column)).chain([logits]);
        for (mut row, column) in cells.outer_iter_mut().zip(columns) {
            row.assign(&ndarray::aview1(column));
        }
        Result::Ok(cells)
    };
    let (left, right) = logits.split_at(tables[0].rows());
    Ok(Scored {
        metric: metric.with_last_column(logit)?,
        cells: [extended(tables[0], left)?, extended(tables[1], right)?],
        deviation: (squares / (count - 1.0)).sqrt(),
    })
}

/// The rows of both tables, left first. The coefficients are the intercept, those of the numbers,
/// and those of the levels.
struct Design {
    left_rows: usize,
    rows: usize,
    /// By column: standardised, with 0 for a gap.
    numbers: Vec<Vec<f32>>,
    /// By row: the coefficients of its levels and its gaps.
    levels: Array2<u32>,
    coefficients: usize,
}

impl Design {
    fn new(metric: &Metric, tables: [Table; 2], runtime: &Runtime) -> Result<Self> {
        let read = runtime.map(metric.terms(), |term| {
            let cells =
                || tables[0].column(term.column).iter().chain(tables[1].column(term.column));
            let Column { kind, low, range, .. } = metric.columns()[term.column];
            if !kind.is_ordered() {
                let code =
                    |cell: &f64| if cell.is_nan() { 0 } else { (*cell as u32).saturating_add(1) };
                return Ok((None, Some(memory::collect(cells().map(code))?)));
            }
            let known = || cells().filter(|cell| !cell.is_nan()).map(|cell| (cell - low) / range);
            let count = known().count();
            let mean = known().sum::<f64>() / count as f64;
            let deviation =
                (known().map(|x| (x - mean).powi(2)).sum::<f64>() / count as f64).sqrt();
            let score = |cell: &f64| (((cell - low) / range - mean) / deviation) as f32;
            let scores =
                cells().map(score).map(|score| if score.is_finite() { score } else { 0.0 });
            let gaps = (count < cells().count())
                .then(|| memory::collect(cells().map(|cell| u32::from(cell.is_nan()))));
            Ok((Some(memory::collect(scores)?), gaps.transpose()?))
        })?;
        let (numbers, codes): (Vec<_>, Vec<_>) = read.into_iter().unzip();
        let numbers: Vec<_> = numbers.into_iter().flatten().collect();
        let mut coefficients = 1 + numbers.len();
        let (left_rows, rows) = (tables[0].rows(), tables[0].rows() + tables[1].rows());
        let mut levels = memory::zeros((rows, codes.iter().flatten().count()))?;
        for (codes, mut places) in codes.iter().flatten().zip(levels.columns_mut()) {
            let start = coefficients;
            coefficients += codes.iter().max().map_or(0, |&last| last as usize + 1);
            require!(coefficients <= MAX_ROWS, "too many levels for a propensity score");
            places.iter_mut().zip(codes).for_each(|(place, code)| *place = start as u32 + code);
        }
        Ok(Self { left_rows, rows, numbers, levels, coefficients })
    }

    fn levels_of(&self, rows: Range<usize>) -> impl Iterator<Item = &[u32]> {
        let (all, width) = (self.levels.as_slice().unwrap_or_default(), self.levels.ncols());
        all[rows.start * width..rows.end * width].chunks_exact(width.max(1))
    }

    /// Writes the logits of some rows.
    fn predict(&self, coefficients: &[f64], rows: Range<usize>, logits: &mut [f64]) {
        logits.fill(coefficients[0]);
        for (scores, slope) in self.numbers.iter().zip(&coefficients[1..]) {
            for (logit, &score) in logits.iter_mut().zip(&scores[rows.clone()]) {
                *logit += slope * f64::from(score);
            }
        }
        for (logit, levels) in logits.iter_mut().zip(self.levels_of(rows)) {
            *logit += levels.iter().map(|&level| coefficients[level as usize]).sum::<f64>();
        }
    }

    /// Adds each feature of some rows, times the row's residual, to its coefficient's sum.
    fn add_up(&self, residuals: &[f64], rows: Range<usize>, sums: &mut [f64]) {
        sums[0] += residuals.iter().sum::<f64>();
        for (scores, sum) in self.numbers.iter().zip(&mut sums[1..]) {
            // Several running sums, so that no addition waits for the one before.
            let (residuals, scores) =
                (residuals.as_chunks::<8>(), scores[rows.clone()].as_chunks::<8>());
            let mut parts = [0.0; 8];
            let mut add = |residuals: &[f64], scores: &[f32]| {
                for ((part, residual), &score) in parts.iter_mut().zip(residuals).zip(scores) {
                    *part += residual * f64::from(score);
                }
            };
            residuals.0.iter().zip(scores.0).for_each(|(residuals, scores)| add(residuals, scores));
            add(residuals.1, scores.1);
            *sum += parts.iter().sum::<f64>();
        }
        for (residual, levels) in residuals.iter().zip(self.levels_of(rows)) {
            levels.iter().for_each(|&level| sums[level as usize] += residual);
        }
    }

    /// The loss and its gradient.
    fn evaluate(
        &self,
        coefficients: &Array1<f64>,
        runtime: &Runtime,
    ) -> Result<(f64, Array1<f64>)> {
        let slice = coefficients.as_slice().unwrap_or_default();
        let size = self.rows.div_ceil(PARTS).max(4 * BLOCK).max(self.coefficients);
        let parts = runtime.map(chunks(self.rows, size), |part| {
            let (mut loss, mut gradient) = (0.0, memory::zeroed(self.coefficients)?);
            let mut values = [0.0; BLOCK];
            for start in part.clone().step_by(BLOCK) {
                let rows = start..part.end.min(start + BLOCK);
                let values = &mut values[..rows.len()];
                self.predict(slice, rows.clone(), values);
                // Each factor is at most 2, so one logarithm serves the block.
                let mut product = 0.25;
                for (value, row) in values.iter_mut().zip(rows.clone()) {
                    let sign = if row < self.left_rows { -1.0 } else { 1.0 };
                    let (error, small) = (sign * *value, libm::exp(-value.abs()));
                    loss += error.max(0.0);
                    product *= 1.0 + small;
                    *value = sign * if error > 0.0 { 1.0 } else { small } / (1.0 + small);
                }
                loss += libm::log(product) + 2.0 * std::f64::consts::LN_2;
                self.add_up(values, rows, &mut gradient);
            }
            Ok((loss, Array1::from(gradient)))
        })?;
        let mut gradient = coefficients * RIDGE;
        gradient[0] = 0.0;
        let mut loss = gradient.dot(coefficients) / 2.0;
        for part in parts {
            loss += part.0;
            gradient += &part.1;
        }
        Ok((loss, gradient))
    }

    /// The second derivative by each coefficient, while all rows have the score `share`.
    fn curvatures(&self, share: f64) -> Result<Array1<f64>> {
        let mut counts = memory::zeroed(self.coefficients)?;
        self.add_up(&memory::filled(1.0, self.rows)?, 0..self.rows, &mut counts);
        counts[1..=self.numbers.len()].fill(self.rows as f64);
        Ok(Array1::from(counts) * (share * (1.0 - share)) + RIDGE)
    }

    /// Each row's logit at the least loss.
    fn fit(&self, runtime: &Runtime) -> Result<Vec<f64>> {
        memory::probe((2 * REMEMBERED_STEPS + 8) * self.coefficients * size_of::<f64>())?;
        let share = self.left_rows as f64 / self.rows as f64;
        let curvatures = self.curvatures(share)?;
        let mut point = Array1::zeros(self.coefficients);
        point[0] = libm::log(share / (1.0 - share));
        let (mut loss, mut gradient) = self.evaluate(&point, runtime)?;
        let mut history = VecDeque::new();
        for _ in 0..MOST_STEPS {
            let mut step = -descent(&gradient, &history, &curvatures);
            let (lower, slope) = loop {
                let promised = -step.dot(&gradient);
                if promised <= TOLERANCE * self.rows as f64 {
                    return self.logits(&point);
                }
                match self.evaluate(&(&point + &step), runtime)? {
                    found if found.0 <= loss - 1e-4 * promised => break found,
                    _ => step /= 3.0,
                }
            };
            point += &step;
            history.truncate(REMEMBERED_STEPS - 1);
            history.push_front((step, &slope - &gradient));
            (loss, gradient) = (lower, slope);
        }
        self.logits(&point)
    }

    fn logits(&self, coefficients: &Array1<f64>) -> Result<Vec<f64>> {
        let mut logits = memory::zeroed(self.rows)?;
        self.predict(coefficients.as_slice().unwrap_or_default(), 0..self.rows, &mut logits);
        Ok(logits)
    }
}

/// The gradient over the curvature that the last steps and their changes of gradient show: the
/// two-loop recursion (Nocedal 1980). The newest step comes first.
fn descent(
    gradient: &Array1<f64>,
    history: &VecDeque<(Array1<f64>, Array1<f64>)>,
    curvatures: &Array1<f64>,
) -> Array1<f64> {
    let (mut direction, mut shares) = (gradient.clone(), Vec::new());
    for (step, change) in history {
        let share = step.dot(&direction) / step.dot(change);
        direction.scaled_add(-share, change);
        shares.push(share);
    }
    direction /= curvatures;
    if let Some((step, change)) = history.front() {
        direction *= step.dot(change) / change.dot(&(change / curvatures));
    }
    for ((step, change), share) in history.iter().zip(shares).rev() {
        let excess = change.dot(&direction) / step.dot(change);
        direction.scaled_add(share - excess, step);
    }
    direction
}
