//! Starting centres.

use rand::RngExt;

use super::algorithm::{Algorithm, each_chunk};
use super::points::{CHUNK, Points};
use crate::random::{Random, pick, stream};
use crate::{Result, Runtime, memory};

/// How starting centres are chosen.
#[derive(Clone, Debug)]
pub enum Seeding {
    /// Greedy k-means++ (Arthur and Vassilvitskii 2007), with rows drawn by weight.
    KMeansPlusPlus,
    /// One row drawn by weight, then always the row furthest from all centres.
    Farthest,
    /// Uniform within each column's range or levels.
    Uniform,
    /// These centres, one after another, in the table's units.
    Given(Vec<f64>),
}

/// Each row's cost against the nearest centre so far, with the weighted sum of each chunk.
struct Potential {
    costs: Vec<f64>,
    sums: Vec<f64>,
}

impl Potential {
    fn even(points: &Points) -> Result<Self> {
        let costs = memory::filled(1.0, points.rows())?;
        let sums = points.chunks().map(|chunk| points.weighted_sum(&chunk, &costs)).collect();
        Ok(Self { costs, sums })
    }

    /// A row with a chance in proportion to its weight times its cost.
    fn draw(&self, points: &Points, random: &mut Random) -> usize {
        let mut left = random.random::<f64>() * self.sums.iter().sum::<f64>();
        let first = CHUNK * pick(self.sums.iter().copied(), &mut left);
        let rows = first..points.rows().min(first + CHUNK);
        first + pick(rows.map(|row| points.weight(row) * self.costs[row]), &mut left)
    }
}

/// Places centres, for a start or for a cluster that has become empty.
pub struct Seeder<'a, A> {
    pub algorithm: &'a A,
    /// The table's own mean or mode, which stands in where a centre has no value.
    pub overall: &'a [f64],
    pub clusters: usize,
}

impl<A: Algorithm> Seeder<'_, A> {
    /// The centres of one start, which depend on the seed and the start's number alone.
    pub fn seed(
        &self,
        seeding: &Seeding,
        seed: u64,
        number: usize,
        runtime: &Runtime,
    ) -> Result<Vec<f64>> {
        let (points, clusters) = (self.algorithm.points(), self.clusters);
        let random = &mut stream(seed, number);
        match seeding {
            Seeding::Given(centres) => {
                let cells = centres.iter().zip(points.axes.iter().cycle());
                memory::collect(self.completed(cells.map(|(&cell, axis)| axis.scaled(cell))))
            }
            Seeding::Uniform => {
                memory::collect(self.completed(uniform(points, clusters, random)?.into_iter()))
            }
            Seeding::Farthest => {
                let mut centres = memory::with_capacity(clusters * points.width())?;
                centres.extend(self.centre_on(Potential::even(points)?.draw(points, random)));
                for _ in 1..clusters {
                    centres
                        .extend(self.centre_on(self.furthest_row(&centres, runtime)?.unwrap_or(0)));
                }
                Ok(centres)
            }
            Seeding::KMeansPlusPlus => self.plus_plus(random, runtime),
        }
    }

    fn plus_plus(&self, random: &mut Random, runtime: &Runtime) -> Result<Vec<f64>> {
        let (points, clusters) = (self.algorithm.points(), self.clusters);
        let trials = 2 + (clusters as f64).ln() as usize;
        let mut potential = Potential::even(points)?;
        let mut newest = self.centre_on(potential.draw(points, random));
        let mut centres = memory::with_capacity(clusters * points.width())?;
        centres.extend(&newest);
        potential.costs.fill(f64::INFINITY);
        for _ in 1..clusters {
            let costs = potential.costs.chunks_mut(CHUNK);
            potential.sums = each_chunk(points, &newest, costs, runtime, |chunk, costs, out| {
                self.algorithm.assign(&newest, None, &chunk, out, runtime)?;
                keep_least(costs, &out.costs);
                Ok(points.weighted_sum(&chunk, costs))
            })?;
            let candidates: Vec<f64> =
                (0..trials).flat_map(|_| self.centre_on(potential.draw(points, random))).collect();
            let costs = potential.costs.chunks(CHUNK);
            let sums = each_chunk(points, &candidates, costs, runtime, |chunk, costs, out| {
                let sums = candidates.chunks(points.width()).map(|candidate| {
                    self.algorithm.assign(candidate, None, &chunk, out, runtime)?;
                    keep_least(&mut out.costs, costs);
                    Ok(points.weighted_sum(&chunk, &out.costs))
                });
                sums.collect::<Result<Vec<f64>>>()
            })?;
            let total = |trial: &usize| sums.iter().map(|sums| sums[*trial]).sum::<f64>();
            let best = (0..trials).min_by(|a, b| total(a).total_cmp(&total(b))).unwrap_or(0);
            newest = candidates[best * points.width()..][..points.width()].to_vec();
            centres.extend(&newest);
        }
        Ok(centres)
    }

    /// The first of the rows furthest from their nearest centre, unless all lie on one.
    pub fn furthest_row(&self, centres: &[f64], runtime: &Runtime) -> Result<Option<usize>> {
        let points = self.algorithm.points();
        let further =
            |a: (f64, Option<usize>), b: (f64, Option<usize>)| if b.0 > a.0 { b } else { a };
        let furthest = each_chunk(points, centres, points.chunks(), runtime, |chunk, _, out| {
            self.algorithm.assign(centres, None, &chunk, out, runtime)?;
            Ok(out.costs.iter().copied().zip(chunk.map(Some)).fold((0.0, None), further))
        })?;
        Ok(furthest.into_iter().fold((0.0, None), further).1)
    }

    pub fn centre_on(&self, row: usize) -> Vec<f64> {
        self.completed(self.algorithm.points().row(row)).collect()
    }

    /// Fills the gaps of one or more centres.
    fn completed(&self, cells: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
        let cells = cells.zip(self.overall.iter().cycle());
        cells.map(|(cell, &overall)| if cell.is_nan() { overall } else { cell })
    }
}

fn keep_least(kept: &mut [f64], offered: &[f64]) {
    for (kept, &offered) in kept.iter_mut().zip(offered) {
        *kept = if offered < *kept { offered } else { *kept };
    }
}

fn uniform(points: &Points, clusters: usize, random: &mut Random) -> Result<Vec<f64>> {
    let mut ranges = vec![(f64::NAN, f64::NAN); points.width()];
    for row in 0..points.rows() {
        for (range, cell) in ranges.iter_mut().zip(points.row(row)) {
            *range = (range.0.min(cell), range.1.max(cell));
        }
    }
    let cells = ranges.iter().zip(&points.axes).cycle().take(clusters * points.width());
    let cells = cells.map(|((low, high), axis)| match axis.is_numeric() {
        // It has no say, not even by using up random numbers.
        _ if axis.weight == 0.0 => f64::NAN,
        true => low + random.random::<f64>() * (high - low),
        false => (random.random::<f64>() * axis.levels as f64).floor(),
    });
    memory::collect(cells)
}
