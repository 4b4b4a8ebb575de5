//! What all clusterers share: restarts, the two alternating steps, repair and stopping.

use std::ops::Range;
use std::sync::Mutex;

use super::algorithm::{Algorithm, Assignment, tasks};
use super::points::CHUNK;
use super::seeding::{Seeder, Seeding};
use super::tally::{Tally, UNASSIGNED};
use crate::kernel::dispatch;
use crate::runtime::lock;
use crate::{Result, Runtime, memory};

/// One of several starts pauses once an iteration changes its cost by less than this share, and
/// only the best goes on. Else the last few rows of a large table would take most of the time.
const ENOUGH_TO_RANK: f64 = 2e-5;

/// Settings that all clusterers share.
#[derive(Clone, Debug)]
pub struct Options {
    /// The number of clusters.
    pub clusters: usize,
    /// The number of starts, of which the best is kept.
    pub restarts: usize,
    /// The most updates of the centres per start.
    pub max_iterations: usize,
    /// Stop once the centres' squared movement is at most this times the mean variance.
    pub tolerance: f64,
    /// How starts are made.
    pub seeding: Seeding,
    /// Decides the result, on any number of threads.
    pub seed: u64,
}

impl Options {
    /// Ten starts from k-means++, of up to 100 updates each, with the seed 0.
    pub fn new(clusters: usize) -> Self {
        let seeding = Seeding::KMeansPlusPlus;
        Self { clusters, restarts: 10, max_iterations: 100, tolerance: 0.0, seeding, seed: 0 }
    }
}

/// Where one start ended.
pub struct Outcome<L> {
    pub centres: Vec<f64>,
    pub learnt: Option<L>,
    pub cost: f64,
    pub iterations: usize,
    end: End,
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    /// No row moved.
    Settled,
    /// The centres moved by less than the tolerance.
    Tolerance,
    /// Out of iterations, or paused for ranking.
    Limit,
}

/// A start in progress: the labels are always those that the centres give.
pub struct Run<L> {
    pub outcome: Outcome<L>,
    pub labels: Vec<u32>,
    pub tally: Tally,
}

pub struct Driver<'a, A> {
    pub algorithm: &'a A,
    /// The same on a sample of a large table, where the starts are then ranked.
    pub on_sample: Option<&'a A>,
    pub options: &'a Options,
    /// The table's own mean or mode, which stands in where a centre has no value.
    pub overall: &'a [f64],
    /// The squared movement of the centres at which a start ends.
    pub least_movement: f64,
}

impl<A: Algorithm> Driver<'_, A> {
    fn seeder(&self) -> Seeder<'_, A> {
        Seeder { algorithm: self.algorithm, overall: self.overall, clusters: self.options.clusters }
    }

    /// Runs the numbered starts, and one from `warm`, and takes the best to its end.
    pub fn best_of(
        &self,
        starts: Range<usize>,
        warm: Option<&[f64]>,
        runtime: &Runtime,
    ) -> Result<Run<A::Learnt>> {
        if let Some(algorithm) = self.on_sample {
            let on_sample = Driver { algorithm, on_sample: None, ..*self };
            let best = on_sample.best_of(starts, warm, runtime)?.outcome;
            return self.conclude(
                self.iterate(Outcome { iterations: 0, end: End::Limit, ..best }, 0.0, runtime)?,
                runtime,
            );
        }
        let end = starts.end + usize::from(warm.is_some());
        let start = |number: usize, least_gain: f64| {
            let centres = match warm {
                Some(centres) if number == starts.end => memory::collect(centres.iter().copied())?,
                _ => {
                    self.seeder().seed(&self.options.seeding, self.options.seed, number, runtime)?
                }
            };
            let outcome =
                Outcome { centres, learnt: None, cost: 0.0, iterations: 0, end: End::Limit };
            let run = self.iterate(outcome, least_gain, runtime)?;
            runtime.advance(1);
            Ok(run)
        };
        if end == starts.start + 1 {
            return self.conclude(start(starts.start, 0.0)?, runtime);
        }
        // Only the best so far is kept, so that memory does not grow with the number of starts.
        let best = Mutex::new(None::<(usize, Outcome<A::Learnt>)>);
        let compete = |number: usize| {
            let outcome = start(number, ENOUGH_TO_RANK)?.outcome;
            let mut best = lock(&best);
            let wins = |(first, kept): &(usize, Outcome<_>)| {
                outcome.cost.total_cmp(&kept.cost).then(number.cmp(first)).is_lt()
            };
            if best.as_ref().is_none_or(wins) {
                *best = Some((number, outcome));
            }
            Ok(())
        };
        // Whole starts share the threads best; those left over share out their passes instead.
        let small = self.algorithm.points().rows() < 16 * CHUNK;
        let left_over = if small { 0 } else { (end - starts.start) % runtime.threads() };
        runtime.for_each(starts.start..end - left_over, compete)?;
        (end - left_over..end).try_for_each(compete)?;
        let best = lock(&best).take();
        let none = || crate::Error::Invalid("there must be at least one start".into());
        self.finish(best.ok_or_else(none)?.1, runtime)
    }

    /// For a run that was not paused.
    fn conclude(&self, run: Run<A::Learnt>, runtime: &Runtime) -> Result<Run<A::Learnt>> {
        if run.outcome.end == End::Settled { self.finish(run.outcome, runtime) } else { Ok(run) }
    }

    fn finish(&self, mut outcome: Outcome<A::Learnt>, runtime: &Runtime) -> Result<Run<A::Learnt>> {
        // Totals that were kept up by adding and subtracting carry rounding, so the last update
        // is repeated from fresh ones.
        if outcome.end == End::Settled {
            outcome.iterations -= 1;
        }
        let mut run = self.iterate(outcome, 0.0, runtime)?;
        // As scikit-learn counts: the assignment that changed nothing is an iteration too.
        let counted = run.outcome.iterations + usize::from(run.outcome.end == End::Settled);
        run.outcome.iterations = counted.min(self.options.max_iterations);
        Ok(run)
    }

    fn iterate(
        &self,
        outcome: Outcome<A::Learnt>,
        least_gain: f64,
        runtime: &Runtime,
    ) -> Result<Run<A::Learnt>> {
        let points = self.algorithm.points();
        let mut run = Run {
            outcome,
            labels: memory::filled(UNASSIGNED, points.rows())?,
            tally: Tally::new(&points.axes, self.options.clusters)?,
        };
        self.assign_and_repair(&mut run, runtime)?;
        while run.outcome.end != End::Tolerance
            && run.outcome.iterations < self.options.max_iterations
        {
            let before = run.outcome.cost;
            let movement = self.update(&mut run, runtime)?;
            let moved = self.assign_and_repair(&mut run, runtime)?;
            let gain = (before - run.outcome.cost).abs();
            run.outcome.iterations += 1;
            run.outcome.end = match moved {
                0 => End::Settled,
                _ if movement < self.least_movement => End::Tolerance,
                _ => End::Limit,
            };
            if moved == 0 || gain < least_gain * before.abs() {
                break;
            }
        }
        Ok(run)
    }

    /// Moves the centres to their rows, and returns the squared movement. A changed mode counts
    /// as infinite.
    fn update(&self, run: &mut Run<A::Learnt>, runtime: &Runtime) -> Result<f64> {
        let axes = &self.algorithm.points().axes;
        let mut movement = 0.0;
        for (cluster, centre) in run.outcome.centres.chunks_mut(axes.len()).enumerate() {
            for (column, (value, axis)) in centre.iter_mut().zip(axes).enumerate() {
                let moved =
                    run.tally.centre(cluster, column, *value).unwrap_or(self.overall[column]);
                if axis.weight > 0.0 && moved != *value {
                    movement +=
                        if axis.is_numeric() { (moved - *value).powi(2) } else { f64::INFINITY };
                }
                *value = moved;
            }
        }
        // Freed first: with many levels, it is large.
        run.outcome.learnt = None;
        run.outcome.learnt =
            Some(self.algorithm.learn(&run.outcome.centres, &run.tally, runtime)?);
        Ok(movement)
    }

    /// Returns how many rows moved. An empty cluster takes the row furthest from any centre.
    fn assign_and_repair(&self, run: &mut Run<A::Learnt>, runtime: &Runtime) -> Result<usize> {
        let (seeder, mut moved) = (self.seeder(), self.assign(run, runtime)?);
        // A revived cluster can empty another, though hardly ever more than once.
        for _ in 0..4 * self.options.clusters {
            let Some(cluster) = run.tally.first_empty() else { break };
            let Some(row) = seeder.furthest_row(&run.outcome.centres, runtime)? else { break };
            let width = self.overall.len();
            run.outcome.centres[cluster * width..][..width].copy_from_slice(&seeder.centre_on(row));
            if let Some(learnt) = &mut run.outcome.learnt {
                self.algorithm.revive(learnt, cluster, row)?;
            }
            moved += self.assign(run, runtime)?;
        }
        Ok(moved)
    }

    fn assign(&self, run: &mut Run<A::Learnt>, runtime: &Runtime) -> Result<usize> {
        let (points, Outcome { centres, learnt, .. }) = (self.algorithm.points(), &run.outcome);
        let tasks = tasks(points, centres, run.tally.size(), run.labels.chunks_mut(CHUNK));
        // Each task tallies its own moves, while their rows are still in its cache.
        let passes = runtime.map(tasks, |chunks| {
            let mut out = Assignment::new();
            let mut moves = Tally::new(&points.axes, self.options.clusters)?;
            let (mut cost, mut moved) = (0.0, 0);
            for (chunk, labels) in chunks {
                runtime.check()?;
                self.algorithm.assign(centres, learnt.as_ref(), &chunk, &mut out, runtime)?;
                cost += points.weighted_sum(&chunk, &out.costs);
                moved += dispatch!(runtime.level(), simd => {
                    moves.record(simd, points, chunk.start, labels, &out.labels)
                });
                labels.copy_from_slice(&out.labels[..chunk.len()]);
            }
            Ok((cost, moved, moves))
        })?;
        run.outcome.cost = passes.iter().map(|pass| pass.0).sum();
        passes.iter().for_each(|pass| run.tally.absorb(&pass.2));
        Ok(passes.iter().map(|pass| pass.1).sum())
    }
}
