//! One weight per column, by neighbourhood components analysis (Goldberger et al. 2004; for numbers,
//! Weinberger and Tesauro 2007).
//!
//! A round finds the neighbours of some rows under the weights so far, and keeps each column's
//! part in their distances. Adam then lowers the loss of their soft votes, by the log weights.

use ndarray::Array2;

use super::Goal;
use super::bandwidth::{Voice, best_sharpness};
use super::sample::shuffled_rows;
use crate::error::require;
use crate::kernel::dispatch;
use crate::kernel::softmax::{Block, WIDTH, add_products, add_scaled, softmin, sum};
use crate::neighbors::{Index, Queries};
use crate::table::Bins;
use crate::{Column, Kind, Metric, Missing, Result, Runtime, Table, memory};

/// The most rows that are learnt from, and the most of them that are predicted.
const SAMPLE_ROWS: usize = 20_000;
const PREDICTED_ROWS: usize = 2_000;
/// The most parts of distances that are kept, which leaves a wide table fewer predicted rows.
const KEPT_COSTS: usize = 1 << 22;
const NEIGHBORS: usize = 2 * WIDTH;
const ROUNDS: usize = 2;
/// Of Adam, in a round.
const STEPS: i32 = 15;
const RATE: f64 = 0.2;
/// Predicted rows per task.
const TASK: usize = 128;

/// Weights under which near rows have like `targets`, which has one column per goal. They start
/// from the metric's, and a column that has none gets none.
///
/// ```
/// use mixdist::neighbors::{Goal, learn_weights};
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let cells = ndarray::Array2::from_shape_fn((2, 200), |(column, row)| [row, row * 37 % 200][column] as f64);
/// let targets = cells.slice(ndarray::s![..1, ..]).mapv(|cell| (cell / 20.0).sin());
/// let (table, runtime) = (Table::new(cells.view())?, Runtime::default());
/// let metric = Metric::fit(table, &[Kind::Numeric; 2], &Weighting::Equal, Missing::Skip, &runtime)?;
/// let weights = learn_weights(&metric, table, Table::new(targets.view())?, &[Goal::Number], &runtime)?;
/// assert!(weights[0] > 3.0 * weights[1]);
/// # Ok::<(), mixdist::Error>(())
/// ```
pub fn learn_weights(
    metric: &Metric,
    table: Table,
    targets: Table,
    goals: &[Goal],
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    metric.require_fit(table)?;
    targets.require_columns(goals.len())?;
    require!(targets.rows() == table.rows() && !goals.is_empty(), "each row needs a target");
    let sound = (0..goals.len()).flat_map(|output| targets.column(output)).all(|t| t.is_finite());
    require!(sound, "a target is missing or infinite");
    let mut weights = memory::collect(metric.columns().iter().map(|column| column.weight))?;
    if table.rows() > 2 && metric.terms().len() > 1 {
        let shares = Sample::new(metric, table, targets, goals)?.learn(runtime)?;
        for (term, share) in metric.terms().iter().zip(shares) {
            let expected = metric.columns()[term.column].expected;
            weights[term.column] = if expected > 0.0 { share / expected } else { 0.0 };
        }
    }
    Ok(weights)
}

/// Some rows, in term order and on a scale of their own, which is the same in any unit.
struct Sample<'a> {
    /// Each weight is that of a share of 1.
    columns: Vec<Column>,
    /// Of the expected distance, at the start.
    shares: Vec<f64>,
    missing: Missing,
    cells: Array2<f64>,
    targets: Array2<f64>,
    goals: &'a [Goal],
}

fn rounded(value: f64) -> f64 {
    f64::from(value as f32)
}

impl<'a> Sample<'a> {
    fn new(metric: &Metric, table: Table, targets: Table, goals: &'a [Goal]) -> Result<Self> {
        let all = table.marked_rows(None)?;
        let rows = shuffled_rows(metric, table, (targets, goals), &all, SAMPLE_ROWS)?;
        let mut cells = memory::zeros((metric.terms().len(), rows.len()))?;
        let (mut columns, mut shares) = (Vec::new(), Vec::new());
        for (term, mut cells) in metric.terms().iter().zip(cells.outer_iter_mut()) {
            let (column, source) = (metric.columns()[term.column], table.column(term.column));
            let scaled = |cell: f64| match column.kind.is_ordered() {
                true => rounded(((cell - column.low) / column.range).clamp(-1e6, 1e6)),
                false => cell,
            };
            cells
                .iter_mut()
                .zip(&rows)
                .for_each(|(cell, &row)| *cell = scaled(source[row as usize]));
            let (expected, median) = (rounded(column.expected), scaled(column.median));
            let weight = expected.max(1e-9).recip();
            columns.push(Column { weight, low: 0.0, range: 1.0, expected, median, ..column });
            shares.push(rounded(column.weight * column.expected / metric.total_weight()));
        }
        let mut targets = targets.take(&rows)?;
        for (mut values, _) in
            targets.outer_iter_mut().zip(goals).filter(|each| *each.1 == Goal::Number)
        {
            let (low, high) =
                values.fold((f64::MAX, f64::MIN), |ends, &v| (v.min(ends.0), v.max(ends.1)));
            values
                .mapv_inplace(|value| rounded((value - low) / (high - low).max(f64::MIN_POSITIVE)));
        }
        // A column that dropped out would change the denominator, and the distance not be a plain sum.
        let missing = match metric.missing() {
            Missing::Skip | Missing::Expected => Missing::Expected,
            Missing::Match => Missing::Match,
        };
        Ok(Self { columns, shares, missing, cells, targets, goals })
    }

    /// Each column's share of the expected distance.
    fn learn(&self, runtime: &Runtime) -> Result<Vec<f64>> {
        let mut start = self.start(runtime)?;
        let mut logs = start.clone();
        let asked = (KEPT_COSTS / self.columns.len() / NEIGHBORS).clamp(TASK, PREDICTED_ROWS);
        let asked = asked.min(self.cells.ncols());
        let penalty = self.goals.iter().map(|goal| goal.penalty()).sum::<f64>()
            / (self.goals.len() * asked) as f64;
        runtime.expect(ROUNDS);
        for round in 0..ROUNDS {
            let tasks = self.neighborhoods(&logs, asked, runtime)?;
            if round == 0 {
                let sharpness = self.sharpness(&tasks, &logs)?.ln();
                start.iter_mut().for_each(|log| *log += sharpness);
                logs.clone_from(&start);
            }
            let (mut mean, mut square) = (vec![0.0; logs.len()], vec![0.0; logs.len()]);
            for step in 1..=STEPS {
                let slopes = self.slopes(&tasks, &logs, runtime)?;
                let changes = || logs.iter().zip(&start).map(|(log, start)| log - start);
                let drift = changes().sum::<f64>() / logs.len() as f64;
                let pulls: Vec<f64> =
                    changes().map(|change| 2.0 * penalty * (change - drift)).collect();
                for (slot, log) in logs.iter_mut().enumerate() {
                    let slope = slopes[slot] + pulls[slot];
                    mean[slot] += 0.2 * (slope - mean[slot]);
                    square[slot] += 0.05 * (slope * slope - square[slot]);
                    let size = (square[slot] / (1.0 - 0.95_f64.powi(step))).sqrt();
                    *log -= RATE * mean[slot] / (1.0 - 0.8_f64.powi(step)) / (size + 1e-7);
                }
            }
        }
        Ok(shares_of(&logs))
    }

    /// Log shares that follow each column's association with the targets.
    fn start(&self, runtime: &Runtime) -> Result<Vec<f64>> {
        let (table, targets) = (Table::of(&self.cells), Table::of(&self.targets));
        let some = table.rows().min(4096);
        let bins = self.goals.iter().enumerate().map(|(output, goal)| {
            let kind = if *goal == Goal::Class { Kind::Nominal } else { Kind::Numeric };
            Bins::of(&targets.column(output)[..some], kind)
        });
        let bins = bins.collect::<Result<Vec<_>>>()?;
        let strengths = runtime.map(self.columns.iter().enumerate(), |(slot, column)| {
            let own = Bins::of(&table.column(slot)[..some], column.kind)?;
            bins.iter().try_fold(0.0, |most, bins| Ok(own.cramers_v(bins)?.max(most)))
        })?;
        let most = strengths.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        // A column that says nothing alone may still matter together with others.
        let shares = self.shares.iter().zip(strengths).map(|(share, v)| share * (v / most + 0.1));
        let shares: Vec<f64> = shares.map(|share| share.max(1e-12)).collect();
        let total: f64 = shares.iter().sum();
        Ok(shares.iter().map(|share| (share / total).ln()).collect())
    }

    /// Those of the first `asked` rows, task by task.
    fn neighborhoods(&self, logs: &[f64], asked: usize, runtime: &Runtime) -> Result<Vec<Task>> {
        let (table, targets) = (Table::of(&self.cells), Table::of(&self.targets));
        let weighted = self.columns.iter().zip(shares_of(logs));
        let weighted =
            weighted.map(|(&column, share)| Column { weight: column.weight * share, ..column });
        let metric = Metric::new(weighted.collect(), self.missing)?;
        let k = NEIGHBORS.min(table.rows() - 1);
        let queries = table.take(&memory::collect(0..asked as u32)?)?;
        let found = Index::new(&metric, table)?.nearest(
            Queries::new(Table::of(&queries)),
            k + 1,
            runtime,
        )?;
        let units = Metric::new(self.columns.clone(), self.missing)?;
        let (blocks, lines) = (k.div_ceil(WIDTH), 1 + self.goals.len() + self.columns.len());
        runtime.map(crate::runtime::chunks(asked, TASK), |rows| {
            let mut values = memory::zeroed::<Block>(rows.len() * lines * blocks)?;
            for (row, values) in rows.zip(values.chunks_mut(lines * blocks)) {
                let others = found.indices.row(row).into_iter().map(|&other| other as usize);
                let others = others.filter(|&other| other != row && other < table.rows());
                let others: Vec<usize> = others.take(k).collect();
                let mut lines = values.chunks_mut(blocks).map(|line| line.as_flattened_mut());
                if let Some(offsets) = lines.next() {
                    offsets[others.len()..].fill(1e30);
                }
                for ((output, goal), line) in self.goals.iter().enumerate().zip(&mut lines) {
                    let cells = targets.column(output);
                    for (value, &other) in line.iter_mut().zip(&others) {
                        *value = goal.agreement(cells[row], cells[other]) as f32;
                    }
                }
                for (term, line) in units.terms().iter().zip(lines) {
                    let cells = table.column(term.column);
                    for (value, &other) in line.iter_mut().zip(&others) {
                        *value = term.compare(cells[row], cells[other]).0 as f32;
                    }
                }
            }
            Ok(Task { values, blocks, outputs: self.goals.len(), lines })
        })
    }

    fn sharpness(&self, tasks: &[Task], logs: &[f64]) -> Result<f64> {
        let weights: Vec<f32> = logs.iter().map(|log| log.exp() as f32).collect();
        let mut votes = vec![Vec::new(); self.goals.len()];
        for row in tasks.iter().take(4).flat_map(Task::rows) {
            let mut distances = row.offsets.to_vec();
            row.add_distances(&weights, &mut distances);
            let distances = distances.as_flattened();
            let least = distances.iter().copied().fold(f32::MAX, f32::min);
            for (votes, agreements) in
                votes.iter_mut().zip(row.agreements.chunks(row.offsets.len()))
            {
                let voices = distances.iter().zip(agreements.as_flattened());
                votes.push(memory::collect(voices.map(|(distance, &agreement)| Voice {
                    distance: (distance - least).into(),
                    rows: 1.0,
                    agreement: agreement.into(),
                }))?);
            }
        }
        best_sharpness(&votes, self.goals)
    }

    /// The derivatives of the loss by the log weights.
    fn slopes(&self, tasks: &[Task], logs: &[f64], runtime: &Runtime) -> Result<Vec<f64>> {
        let weights: Vec<f32> = logs.iter().map(|log| log.exp() as f32).collect();
        let per_task = (1 << 17) / tasks.first().map_or(1, |task| task.values.len() * WIDTH) + 1;
        let parts = runtime.map(tasks.chunks(per_task), |tasks| {
            let mut sums = memory::zeroed::<Block>(self.goals.len() * weights.len())?;
            let mut scales = vec![0.0; self.goals.len()];
            dispatch!(runtime.level(), _simd => for task in tasks {
                task.add_slopes(&weights, self.goals, &mut sums, &mut scales);
            });
            Ok((sums, scales))
        })?;
        let mut slopes = vec![0.0; logs.len()];
        for output in 0..self.goals.len() {
            let scale = parts.iter().map(|part| f64::from(part.1[output])).sum::<f64>().max(1e-30);
            for (slot, slope) in slopes.iter_mut().enumerate() {
                let sums =
                    parts.iter().map(|part| f64::from(sum(part.0[output * logs.len() + slot])));
                *slope +=
                    sums.sum::<f64>() / scale * f64::from(weights[slot]) / self.goals.len() as f64;
            }
        }
        Ok(slopes)
    }
}

/// They sum to about 1. A column with under a tenth of an even share gets none, which spares the search its cells.
fn shares_of(logs: &[f64]) -> Vec<f64> {
    let most = logs.iter().copied().fold(f64::MIN, f64::max);
    let total: f64 = logs.iter().map(|log| (log - most).exp()).sum();
    let least = 0.1 / logs.len() as f64;
    let shares = logs.iter().map(|log| (log - most).exp() / total);
    shares.map(|share| if share < least { 0.0 } else { share }).collect()
}

/// The [`Neighborhood`]s of some rows, one after another.
struct Task {
    values: Vec<Block>,
    /// In a line.
    blocks: usize,
    outputs: usize,
    /// Of a row.
    lines: usize,
}

/// One row's neighbours, in lines of one value for each.
struct Neighborhood<'a> {
    /// Added to the distances: vast where there is no neighbour.
    offsets: &'a [Block],
    /// A line per output.
    agreements: &'a [Block],
    /// A line per column: its part in the distances at a share of 1.
    costs: &'a [Block],
}

impl Neighborhood<'_> {
    #[inline(always)]
    fn add_distances(&self, weights: &[f32], distances: &mut [Block]) {
        for (block, distances) in distances.iter_mut().enumerate() {
            let mut sums = *distances;
            for (&weight, costs) in weights.iter().zip(self.costs.chunks_exact(self.offsets.len()))
            {
                add_scaled(&mut sums, weight, &costs[block]);
            }
            *distances = sums;
        }
    }
}

impl Task {
    #[inline(always)]
    fn rows(&self) -> impl Iterator<Item = Neighborhood<'_>> {
        self.values.chunks_exact(self.lines * self.blocks).map(|values| {
            let (offsets, rest) = values.split_at(self.blocks);
            let (agreements, costs) = rest.split_at(self.outputs * self.blocks);
            Neighborhood { offsets, agreements, costs }
        })
    }

    /// Adds each row's derivatives by the weights to `sums`, by output and then column.
    #[inline(always)]
    fn add_slopes(&self, weights: &[f32], goals: &[Goal], sums: &mut [Block], scales: &mut [f32]) {
        let mut shares = vec![[0.0; WIDTH]; self.blocks];
        for row in self.rows() {
            shares.copy_from_slice(row.offsets);
            row.add_distances(weights, &mut shares);
            softmin(&mut shares);
            for (output, agreements) in row.agreements.chunks_exact(self.blocks).enumerate() {
                let mut outcome = [0.0; WIDTH];
                for (shares, agreements) in shares.iter().zip(agreements) {
                    add_products(&mut outcome, shares, agreements);
                }
                let outcome = sum(outcome);
                let slope = goals[output].slope(outcome);
                scales[output] += goals[output].scale(outcome);
                let sums = &mut sums[output * weights.len()..][..weights.len()];
                for (block, (shares, agreements)) in shares.iter().zip(agreements).enumerate() {
                    // A neighbour that moves away pulls the outcome away from its own agreement.
                    let pulls =
                        std::array::from_fn(|at| slope * shares[at] * (outcome - agreements[at]));
                    for (sums, costs) in sums.iter_mut().zip(row.costs.chunks_exact(self.blocks)) {
                        add_products(sums, &pulls, &costs[block]);
                    }
                }
            }
        }
    }
}
