//! Lower bounds on the distance from a query to each child of a tree node.
//!
//! With gaps, Gower's distance breaks the triangle inequality, so a child is bounded column by
//! column: the least cost and the greatest weight that any of its rows can have. They are added
//! as the definition adds them, which makes the bound exact to the bit, ties included.

use fearless_simd::{f64x8, mask64x8, prelude::*, u64x8};

use super::lanes::LANES;
use super::strips::{self, STRIP, Strip};
use crate::metric::{Metric, Rule, Term};

const VECTORS: usize = LANES / 8;

/// What one column holds under each child of a node.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub struct Extents {
    pub low: [f64; LANES],
    pub high: [f64; LANES],
    /// One bit per level code, modulo 64.
    pub levels: [u64; LANES],
    /// One bit per child that has a missing cell.
    pub gaps: u64,
    /// Whether some codes share a bit, so that the interval has something to add.
    aliased: bool,
}

/// What one column holds under one child.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub low: f64,
    pub high: f64,
    pub levels: u64,
    pub gaps: bool,
}

#[inline(always)]
pub fn level_bit(code: f64) -> u64 {
    1 << (code as i32 & 63)
}

impl Extent {
    pub const EMPTY: Self =
        Self { low: f64::INFINITY, high: f64::NEG_INFINITY, levels: 0, gaps: false };

    #[inline(always)]
    pub fn include(&mut self, cell: f64) {
        self.low = if cell < self.low { cell } else { self.low };
        self.high = if cell > self.high { cell } else { self.high };
        self.levels |= if cell.is_nan() { 0 } else { level_bit(cell) };
        self.gaps |= cell.is_nan();
    }
}

impl Extents {
    pub const EMPTY: Self = Self {
        low: [Extent::EMPTY.low; LANES],
        high: [Extent::EMPTY.high; LANES],
        levels: [0; LANES],
        gaps: 0,
        aliased: false,
    };

    pub fn set(&mut self, child: usize, extent: Extent, term: &Term) {
        self.low[child] = extent.low;
        self.high[child] = extent.high;
        self.levels[child] = extent.levels;
        self.gaps |= u64::from(extent.gaps) << child;
        // A gate may stand on any numbers, and fractions share a bit too.
        self.aliased |= extent.high >= 64.0 || term.is_gate();
    }

    /// The extent of all children together.
    pub fn union(&self) -> Extent {
        Extent {
            low: self.low.into_iter().fold(f64::INFINITY, f64::min),
            high: self.high.into_iter().fold(f64::NEG_INFINITY, f64::max),
            levels: self.levels.iter().fold(0, |all, levels| all | levels),
            gaps: self.gaps != 0,
        }
    }

    #[inline(always)]
    fn interval<S: Simd>(&self, simd: S, vector: usize) -> (f64x8<S>, f64x8<S>) {
        (part(simd, &self.low, vector), part(simd, &self.high, vector))
    }

    /// How far `value` lies outside each interval; infinite where there is none.
    #[inline(always)]
    fn outside<S: Simd>(&self, simd: S, vector: usize, value: f64) -> f64x8<S> {
        let (low, high) = self.interval(simd, vector);
        (low - value).max(f64x8::splat(simd, value) - high).max(0.0)
    }

    #[inline(always)]
    fn lacks<S: Simd>(&self, simd: S, vector: usize, code: f64) -> mask64x8<S> {
        let levels = u64x8::load_array_ref(simd, &self.levels.as_chunks().0[vector]);
        let unlisted = (levels & level_bit(code)).simd_eq(0);
        if !self.aliased {
            return unlisted;
        }
        let (low, high) = self.interval(simd, vector);
        unlisted | low.simd_gt(code) | high.simd_lt(code)
    }

    /// The least cost of an observed cell.
    #[inline(always)]
    fn least_cost<S: Simd>(&self, simd: S, vector: usize, term: &Term, value: f64) -> f64x8<S> {
        match term.rule {
            Rule::Difference => self.outside(simd, vector, value) * term.cost,
            Rule::Equality | Rule::Presence => (self.lacks(simd, vector, value))
                .select(f64x8::splat(simd, term.cost), f64x8::splat(simd, 0.0)),
            Rule::Caliper => {
                (self.outside(simd, vector, value).simd_gt(term.widest_caliper(value)))
                    .select(f64x8::splat(simd, term.cost), f64x8::splat(simd, 0.0))
            }
        }
    }
}

#[inline(always)]
fn part<S: Simd>(simd: S, values: &[f64; LANES], vector: usize) -> f64x8<S> {
    f64x8::load_array_ref(simd, &values.as_chunks().0[vector])
}

#[inline(always)]
fn flatten<S: Simd>(vectors: [f64x8<S>; VECTORS]) -> [f64; LANES] {
    let mut values = [0.0; LANES];
    for (vector, values) in vectors.iter().zip(values.as_chunks_mut().0) {
        vector.store_array(values);
    }
    values
}

/// Gower bounds where neither the query nor the node has a gap or an asymmetric column.
#[inline(always)]
pub fn plain_bounds<S: Simd>(
    simd: S,
    metric: &Metric,
    query: &[f64],
    node: &[Extents],
) -> [f64; LANES] {
    let mut costs = [f64x8::splat(simd, 0.0); VECTORS];
    let (terms, split) = (metric.terms(), metric.differences());
    for ((term, &value), extents) in terms[..split].iter().zip(query).zip(node) {
        for (vector, cost) in costs.iter_mut().enumerate() {
            *cost += extents.outside(simd, vector, value) * term.cost;
        }
    }
    for ((term, &code), extents) in terms[split..].iter().zip(&query[split..]).zip(&node[split..]) {
        for (vector, cost) in costs.iter_mut().enumerate() {
            *cost = extents.lacks(simd, vector, code).select(*cost + term.cost, *cost);
        }
    }
    for cost in &mut costs {
        *cost /= metric.total_weight();
    }
    flatten(costs)
}

/// Gower bounds for any query and node; NaN where no row of a child can be compared.
#[inline(always)]
pub fn any_bounds<S: Simd>(
    simd: S,
    metric: &Metric,
    query: &[f64],
    node: &[Extents],
) -> [f64; LANES] {
    let zero = f64x8::splat(simd, 0.0);
    let (mut costs, mut weights) = ([zero; VECTORS], [zero; VECTORS]);
    for ((term, &value), extents) in metric.terms().iter().zip(query).zip(node) {
        let (gap_cost, gap_weight) = (zero + term.lone_gap_cost(value), zero + term.gap_weight);
        let absent = term.is_absence(value);
        for (vector, (cost, weight)) in costs.iter_mut().zip(&mut weights).enumerate() {
            let gaps = mask64x8::from_bitmask(simd, extents.gaps >> (8 * vector));
            if value.is_nan() {
                *cost += gaps.select(zero + term.two_gaps_cost, gap_cost);
                *weight += gap_weight;
                continue;
            }
            let high = part(simd, &extents.high, vector);
            let least = extents.least_cost(simd, vector, term, value);
            let observed = high.simd_gt(f64::NEG_INFINITY);
            *cost += observed.select(gaps.select(least.min(gap_cost), least), gap_cost);
            let counts = if absent { high.simd_gt(0.0) } else { observed };
            *weight += counts.select(zero + term.weight, gaps.select(gap_weight, zero));
        }
    }
    for (cost, weight) in costs.iter_mut().zip(weights) {
        *cost /= weight.min(metric.total_weight());
    }
    flatten(costs)
}

/// Euclidean bounds: the distance to each child's box or to its ball, whichever is greater.
#[inline(always)]
pub fn euclidean_bounds<S: Simd>(
    simd: S,
    query: &[f64],
    node: &[Extents],
    centres: &[[f64; LANES]],
    radii: &[f64; LANES],
) -> [f64; LANES] {
    let zero = f64x8::splat(simd, 0.0);
    let (mut to_box, mut to_centre) = ([zero; VECTORS], [zero; VECTORS]);
    for ((&value, extents), centre) in query.iter().zip(node).zip(centres) {
        for vector in 0..VECTORS {
            let outside = extents.outside(simd, vector, value);
            let offset = part(simd, centre, vector) - value;
            to_box[vector] += outside * outside;
            to_centre[vector] += offset * offset;
        }
    }
    // The triangle inequality holds only up to rounding and underflow, so the ball gives way.
    let shrink = 1.0 - 8.0 * f64::EPSILON * (query.len() + 4) as f64;
    for vector in 0..VECTORS {
        let to_ball = to_centre[vector].sqrt() * shrink - (part(simd, radii, vector) + 1e-150);
        to_box[vector] = to_box[vector].sqrt().max(to_ball);
    }
    flatten(to_box)
}

/// Squared Euclidean distances to a strip of points.
#[inline(always)]
pub fn squared_distances<S: Simd>(simd: S, query: &[f64], strip: &[Strip]) -> [f64; STRIP] {
    let mut sums = strips::load(simd, &[0.0; STRIP]);
    for (&value, cells) in query.iter().zip(strip) {
        for (sum, cell) in sums.iter_mut().zip(strips::load(simd, &cells.0)) {
            *sum += (cell - value) * (cell - value);
        }
    }
    strips::store(sums)
}
