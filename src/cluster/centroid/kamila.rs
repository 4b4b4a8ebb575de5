//! KAMILA (Foss, Markatou, Ray and Heching 2016): a row joins the cluster with the highest sum of
//! a spherical log-density and multinomial log-probabilities.

use std::ops::Range;

use super::algorithm::{Algorithm, Assignment, each_chunk};
use super::points::{CHUNK, Points};
use super::prototypes::Prototypes;
use super::radial::{Bandwidth, Moments, RadialDensity};
use super::tally::Tally;
use crate::error::require;
use crate::kernel::centres::{self, Highest};
use crate::kernel::strips::{STRIP, Strip};
use crate::kernel::{Aligned, Simd, dispatch};
use crate::{Result, Runtime, memory};

/// Keeps the logarithm finite without smoothing.
const LEAST_PROBABILITY: f64 = 1e-12;
/// What a mismatch costs while seeding: the mean squared difference of a standardised column.
const SEEDING_GAMMA: f64 = 2.0;

/// What KAMILA learns beside its centres.
#[derive(Clone, Debug)]
pub struct Mixture {
    /// By nominal column, then level, then cluster.
    pub log_probabilities: Vec<f64>,
    /// Shared by all clusters.
    pub density: RadialDensity,
}

/// A mixture with its log-probabilities laid out for summing.
pub struct Learnt {
    pub mixture: Mixture,
    /// Times the column's weight, with each level's clusters padded to whole vectors. A row of
    /// zeros follows, for missing cells and unseen levels.
    table: Vec<f64>,
}

pub struct Kamila<'a> {
    points: &'a Points<'a>,
    clusters: usize,
    smoothing: f64,
    bandwidth: Bandwidth,
    seeding: Prototypes<'a>,
    numbers: Prototypes<'a>,
    /// Per row, what scales its squared radius up to all numeric columns; 0 without any number.
    upscaling: Vec<Strip>,
    /// By row, then counted nominal column: where its level starts in [`Learnt::table`], in eights.
    level_starts: Vec<u32>,
}

impl<'a> Kamila<'a> {
    pub fn new(
        points: &'a Points,
        clusters: usize,
        smoothing: f64,
        bandwidth: Bandwidth,
    ) -> Result<Self> {
        let (seeding, numbers) =
            (Prototypes::new(points, SEEDING_GAMMA, None), Prototypes::new(points, 0.0, None));
        let axes = &points.axes;
        let firsts: Vec<usize> = axes
            .iter()
            .scan(0, |next, axis| Some(std::mem::replace(next, *next + axis.levels)))
            .collect();
        let zeros: usize = axes.iter().map(|axis| axis.levels).sum();
        require!(
            u32::try_from((zeros + 1) * clusters.div_ceil(8)).is_ok(),
            "too many levels for {clusters} clusters"
        );
        let all: f64 = numbers.terms.numeric.iter().map(|&column| axes[column].weight).sum();
        let strips = points.rows().div_ceil(STRIP);
        let mut upscaling = memory::with_capacity(strips)?;
        let mut level_starts = memory::with_capacity(strips * STRIP * seeding.terms.nominal.len())?;
        for strip in points.chunks().flat_map(|chunk| points.strips(&chunk)) {
            upscaling.push(Aligned(std::array::from_fn(|lane| {
                let observed =
                    numbers.terms.numeric.iter().filter(|&&column| !strip[column].0[lane].is_nan());
                observed
                    .map(|&column| axes[column].weight)
                    .reduce(|a, b| a + b)
                    .map_or(0.0, |weight| all / weight)
            })));
            let code_at = |column: usize, lane: usize| strip[column].0[lane];
            for lane in 0..STRIP {
                level_starts.extend(seeding.terms.nominal.iter().map(|&(column, _)| {
                    let code = code_at(column, lane);
                    let known = code < axes[column].levels as f64;
                    (clusters.div_ceil(8)
                        * if known { firsts[column] + code as usize } else { zeros })
                        as u32
                }));
            }
        }
        Ok(Self {
            points,
            clusters,
            smoothing,
            bandwidth,
            seeding,
            numbers,
            upscaling,
            level_starts,
        })
    }

    pub fn lay_out(&self, mixture: Mixture) -> Result<Learnt> {
        Ok(Learnt { table: self.table(&mixture)?, mixture })
    }

    fn table(&self, mixture: &Mixture) -> Result<Vec<f64>> {
        let padded = self.clusters.next_multiple_of(8);
        let weights =
            self.points.axes.iter().flat_map(|axis| std::iter::repeat_n(axis.weight, axis.levels));
        let levels = mixture.log_probabilities.len() / self.clusters;
        let mut table = memory::with_capacity((levels + 1) * padded)?;
        for (level, weight) in mixture.log_probabilities.chunks(self.clusters).zip(weights) {
            table.extend(level.iter().map(|value| value * weight));
            table.resize(table.len().next_multiple_of(padded), 0.0);
        }
        table.resize(table.len() + padded, 0.0);
        Ok(table)
    }

    /// Calls `each` with every cluster's scores and radii for the strip that starts at `first`.
    #[inline(always)]
    fn score<S: Simd>(
        &self,
        simd: S,
        (centres, learnt): (&[f64], &Learnt),
        (first, strip): (usize, &[Strip]),
        mut each: impl FnMut(usize, &[f64; STRIP], &[f64; STRIP]),
    ) {
        let nominal = self.seeding.terms.nominal.len();
        let starts = &self.level_starts[first * nominal..][..STRIP * nominal];
        let (table, mut sums) = (learnt.table.as_chunks::<8>().0, [[0.0; 8]; STRIP]);
        self.points.look_ahead(first);
        let upscaling = &self.upscaling[first / STRIP].0;
        for (cluster, centre) in centres.chunks_exact(strip.len()).enumerate() {
            // The levels' log-probabilities are added up for eight clusters at a time.
            if cluster % 8 == 0 {
                for (sums, starts) in sums.iter_mut().zip(starts.chunks_exact(nominal.max(1))) {
                    *sums = starts.iter().fold([0.0; 8], |sums, &start| {
                        let level = &table[start as usize + cluster / 8];
                        std::array::from_fn(|at| sums[at] + level[at])
                    });
                }
            }
            let radii = centres::radii(
                simd,
                &centres::costs(simd, &self.numbers.terms, strip, centre),
                upscaling,
            );
            let mut scores = learnt.mixture.density.at(&radii);
            let sums: [f64; STRIP] = std::array::from_fn(|lane| sums[lane][cluster % 8]);
            for ((score, sum), &factor) in scores.iter_mut().zip(sums).zip(upscaling) {
                *score = sum + if factor > 0.0 { *score } else { 0.0 };
            }
            each(cluster, &scores, &radii);
        }
    }

    /// Writes the scores of a chunk, by row and then cluster.
    pub fn scores(
        &self,
        centres: &[f64],
        learnt: &Learnt,
        chunk: &Range<usize>,
        out: &mut [f64],
        runtime: &Runtime,
    ) -> Result<()> {
        let strips = chunk.clone().step_by(STRIP).zip(self.points.strips(chunk));
        for (strip, out) in strips.zip(out.chunks_mut(STRIP * self.clusters)) {
            let keep = |cluster: usize, scores: &[f64; STRIP], _: &[f64; STRIP]| {
                out.chunks_mut(self.clusters)
                    .zip(scores)
                    .for_each(|(row, &score)| row[cluster] = score);
            };
            dispatch!(runtime.level(), simd => {
                self.score(simd, (centres, learnt), strip, keep)
            });
        }
        Ok(())
    }

    fn density(&self, centres: &[f64], runtime: &Runtime) -> Result<RadialDensity> {
        let (points, dimensions) = (self.points, self.numbers.terms.numeric.len());
        let mut radii = memory::zeroed(if dimensions > 0 { points.rows() } else { 0 })?;
        let weight = |row: usize| {
            if self.upscaling[row / STRIP].0[row % STRIP] > 0.0 { points.weight(row) } else { 0.0 }
        };
        let parts =
            each_chunk(points, centres, radii.chunks_mut(CHUNK), runtime, |chunk, radii, out| {
                self.numbers.assign(centres, None, &chunk, out, runtime)?;
                let upscaling = &self.upscaling[chunk.start / STRIP..];
                let mut largest = [0.0; STRIP];
                let strips =
                    radii.chunks_mut(STRIP).zip(out.costs.as_chunks_mut().0).zip(upscaling);
                dispatch!(runtime.level(), simd => for ((radii, squares), factors) in strips {
                    let found = centres::radii(simd, squares, &factors.0);
                    radii.copy_from_slice(&found[..radii.len()]);
                    let lanes = squares.iter_mut().zip(&*radii).zip(&mut largest);
                    for ((square, &radius), largest) in lanes {
                        *square = radius * radius;
                        *largest = if radius > *largest { radius } else { *largest };
                    }
                });
                let squares = points.weighted_sum(&chunk, &out.costs);
                for (counts, factors) in
                    out.costs.as_chunks_mut::<STRIP>().0.iter_mut().zip(upscaling)
                {
                    *counts = factors.0.map(|factor| if factor > 0.0 { 1.0 } else { 0.0 });
                }
                Ok(Moments {
                    weight: points.weighted_sum(&chunk, &out.costs),
                    sum: points.weighted_sum(&chunk, radii),
                    squares,
                    largest: largest.into_iter().fold(0.0, f64::max),
                })
            })?;
        let moments = parts.iter().fold(Moments::default(), |a, b| Moments {
            weight: a.weight + b.weight,
            sum: a.sum + b.sum,
            squares: a.squares + b.squares,
            largest: a.largest.max(b.largest),
        });
        let weighted = radii.iter().enumerate().map(|(row, &radius)| (radius, weight(row)));
        Ok(RadialDensity::estimate(weighted, moments, dimensions, self.bandwidth))
    }
}

impl Algorithm for Kamila<'_> {
    type Learnt = Learnt;

    fn points(&self) -> &Points<'_> {
        self.points
    }

    fn assign(
        &self,
        centres: &[f64],
        learnt: Option<&Learnt>,
        chunk: &Range<usize>,
        out: &mut Assignment,
        runtime: &Runtime,
    ) -> Result<()> {
        let Some(learnt) = learnt else {
            return self.seeding.assign(centres, None, chunk, out, runtime);
        };
        let strips = chunk.clone().step_by(STRIP).zip(self.points.strips(chunk));
        let outs = out
            .labels
            .as_chunks_mut::<STRIP>()
            .0
            .iter_mut()
            .zip(out.costs.as_chunks_mut::<STRIP>().0);
        dispatch!(runtime.level(), simd => for (strip, (labels, costs)) in strips.zip(outs) {
            let mut highest = Highest::new(simd);
            self.score(
                simd,
                (centres, learnt),
                strip,
                #[inline(always)]
                |cluster, scores, radii| highest.include(simd, cluster, scores, radii),
            );
            (*labels, *costs) = highest.finish();
            costs.iter_mut().for_each(|score| *score = -*score);
        });
        Ok(())
    }

    fn learn(&self, centres: &[f64], tally: &Tally, runtime: &Runtime) -> Result<Learnt> {
        let levels: usize = self.points.axes.iter().map(|axis| axis.levels).sum();
        let mut log_probabilities = memory::with_capacity(levels * self.clusters)?;
        for (column, axis) in self.points.axes.iter().enumerate() {
            let first = log_probabilities.len();
            log_probabilities.resize(first + axis.levels * self.clusters, 0.0);
            for cluster in (0..self.clusters).filter(|_| !axis.is_numeric()) {
                let smoothed = tally
                    .totals(cluster, column)
                    .iter()
                    .map(|count| count.max(0.0) + self.smoothing);
                let total: f64 = smoothed.clone().sum();
                let logarithm = |count: f64| match total > 0.0 {
                    true => (count / total).max(LEAST_PROBABILITY).ln(),
                    false => -(axis.levels as f64).ln(),
                };
                // With many levels, most are absent from any one cluster.
                let absent = logarithm(self.smoothing);
                for (value, count) in log_probabilities[first + cluster..]
                    .iter_mut()
                    .step_by(self.clusters)
                    .zip(smoothed)
                {
                    *value = if count == self.smoothing { absent } else { logarithm(count) };
                }
            }
        }
        self.lay_out(Mixture { log_probabilities, density: self.density(centres, runtime)? })
    }

    fn revive(&self, learnt: &mut Learnt, cluster: usize, row: usize) -> Result<()> {
        // Smoothed counts of one row could lose it to a large cluster; certainty cannot.
        let mixture = &mut learnt.mixture;
        let mut values = mixture.log_probabilities.iter_mut().skip(cluster).step_by(self.clusters);
        for (axis, code) in self.points.axes.iter().zip(self.points.row(row)) {
            for (level, value) in values.by_ref().take(axis.levels).enumerate() {
                *value = match code < axis.levels as f64 {
                    true if level as f64 == code => 0.0,
                    true => LEAST_PROBABILITY.ln(),
                    false => -(axis.levels as f64).ln(),
                };
            }
        }
        learnt.table = self.table(mixture)?;
        Ok(())
    }
}
