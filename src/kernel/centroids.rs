//! Lower bounds on the distance from one cluster to each of 32 others, or to 32 boxes of them.
//!
//! In one column, the mean cost between two clusters is at least the difference of their means, or
//! 1 − p·q for their shares p and q of the levels. Twice that mean, less the mean cost within each
//! cluster, is their energy distance, which is not negative. Average linkage adds up the means, and
//! Ward's the energies.
//!
//! A *block* has a [`Plane`] for each figure of a cluster. For a box it holds the least figure
//! inside, so a figure whose greatest value matters is stored negated.

use fearless_simd::{f32x16, prelude::*};

use super::Aligned;
use super::lanes::LANES;

/// One figure for each lane.
pub type Plane = Aligned<f32, LANES>;
type Vectors<S> = [f32x16<S>; 2];

/// A block's first plane holds the numbers of rows.
pub const ROWS: usize = 0;
/// A column's first holds half of the mean cost within, negated for Ward's criterion.
pub const SPREAD: usize = 0;
/// Then come the mean of the known cells and its negative, or each level's negated share of them.
pub const VALUES: usize = 1;

/// What the cluster that asks has in a column. Costs are in units of the distance.
#[derive(Clone, Copy, Default)]
pub struct Part {
    /// The column's first.
    pub plane: u32,
    /// Its place in [`Centroid::shares`].
    pub shares: [u32; 2],
    /// Of numbers: their mean, rounded down and up. Of levels: a mismatch, and the least mean cost.
    pub values: [f32; 2],
    pub spread: f32,
}

/// The same about its gaps, in a column where any cluster has one.
#[derive(Clone, Copy)]
pub struct Gaps {
    /// The plane of the share of known cells. Its negative follows.
    pub plane: u32,
    pub is_number: bool,
    pub known: f32,
    pub missing: f32,
    /// The mean cost against a gap.
    pub to_gap: f32,
    /// The least cost of a gap against a known cell.
    pub cost: f32,
    /// Whether that cost is also at least the cell's difference from 0.
    pub grows: bool,
    /// The energy is at least this times twice the squared difference of the shares of gaps.
    pub floor: f32,
}

/// What the bound knows of one cluster.
#[derive(Default)]
pub struct Centroid {
    pub rows: f32,
    /// Under Ward's criterion their means are widened by their spread, which keeps boxes tighter.
    pub numbers: Vec<Part>,
    pub levels: Vec<Part>,
    /// By column, then level: its plane, and its share times the cost of a mismatch.
    pub shares: Vec<(u32, f32)>,
    pub gappy: Vec<(Part, Gaps)>,
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &[Plane], plane: usize) -> Vectors<S> {
    let [low, high] = block[plane].0.as_chunks().0 else { unreachable!() };
    [f32x16::load_array_ref(simd, low), f32x16::load_array_ref(simd, high)]
}

/// How far an interval lies from those of a column's means.
#[inline(always)]
fn outside<S: Simd>(simd: S, block: &[Plane], part: &Part, [low, high]: [f32; 2]) -> Vectors<S> {
    let values = part.plane as usize + VALUES;
    let (mut apart, most) = (load(simd, block, values), load(simd, block, values + 1));
    for (apart, most) in apart.iter_mut().zip(most) {
        *apart = (*apart - high).max(most + low).max(0.0);
    }
    apart
}

impl Centroid {
    /// No cluster under a lane is nearer than this.
    #[inline(always)]
    pub fn bounds<S: Simd, const WARD: bool>(&self, simd: S, block: &[Plane]) -> [f32; LANES] {
        let zero = f32x16::splat(simd, 0.0);
        let mut sums = [zero; 2];
        let spreads = |part: &Part| part.plane as usize + SPREAD;
        for part in &self.numbers {
            let (means, theirs) =
                (outside(simd, block, part, part.values), load(simd, block, spreads(part)));
            for half in 0..2 {
                sums[half] +=
                    if WARD { means[half] } else { means[half].max(theirs[half] + part.spread) };
            }
        }
        for part in &self.levels {
            let (means, theirs) =
                (self.mismatches(simd, block, part), load(simd, block, spreads(part)));
            for half in 0..2 {
                sums[half] += match WARD {
                    true => (means[half] + theirs[half] - part.spread).max(zero),
                    false => means[half].max(theirs[half] + part.spread),
                };
            }
        }
        for (part, gaps) in &self.gappy {
            let mut means = match gaps.is_number {
                true => outside(simd, block, part, part.values),
                false => self.mismatches(simd, block, part),
            };
            if gaps.missing > 0.0 {
                let far = if gaps.grows { outside(simd, block, part, [0.0; 2]) } else { [zero; 2] };
                for (mean, far) in means.iter_mut().zip(far) {
                    *mean = *mean * gaps.known + far.max(gaps.cost) * gaps.missing;
                }
            }
            let (least, most) = (
                load(simd, block, gaps.plane as usize),
                load(simd, block, gaps.plane as usize + 1),
            );
            let theirs = load(simd, block, spreads(part));
            for half in 0..2 {
                // The mean runs straight from that against known cells to that against gaps.
                let (least, most) = (least[half], -most[half]);
                let known = means[half].simd_gt(gaps.to_gap).select(least, most);
                let mut mean = known * means[half] + (-known + 1.0) * gaps.to_gap;
                if WARD {
                    let apart = (-least + gaps.known).max(most - gaps.known);
                    mean = (mean + theirs[half] - part.spread).max(apart * apart * gaps.floor);
                }
                sums[half] += mean;
            }
        }
        let columns = self.numbers.len() + self.levels.len() + self.gappy.len();
        let shrink = 1.0 - (columns + 64) as f32 * f32::EPSILON;
        let mut bounds = [0.0; LANES];
        for ((sum, rows), bounds) in
            sums.into_iter().zip(load(simd, block, ROWS)).zip(bounds.as_chunks_mut().0)
        {
            let sum = sum.max(0.0) * shrink;
            let bound =
                if WARD { sum * (2.0 * self.rows) * (rows / (rows + self.rows)) } else { sum };
            bound.store_array(bounds);
        }
        bounds
    }

    /// The least mean cost between known levels.
    #[inline(always)]
    fn mismatches<S: Simd>(&self, simd: S, block: &[Plane], part: &Part) -> Vectors<S> {
        let mut means = [f32x16::splat(simd, part.values[0]); 2];
        for &(plane, share) in &self.shares[part.shares[0] as usize..part.shares[1] as usize] {
            for (mean, theirs) in means.iter_mut().zip(load(simd, block, plane as usize)) {
                *mean += theirs * share;
            }
        }
        [means[0].max(part.values[1]), means[1].max(part.values[1])]
    }
}
