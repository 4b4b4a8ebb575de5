//! Lower bounds in 16 bits, on 32 rows or 32 boxes at a time.
//!
//! Costs are counted in whole steps. A leaf or a node is a run of [`Plane`]s, and a query is a
//! few lists of [`Op`]s on them, so a column that cannot matter to a query costs it nothing.
//! What the planes and the operations stand for is up to `tree::quantization`.

use fearless_simd::{f32x16, prelude::*, u16x32, u32x16};

use super::Aligned;
use super::lanes::{self, Key, LANES, Lanes};

/// One value for each row of a leaf, or for each child of a node.
pub type Plane = Aligned<u16, LANES>;

/// Leaves that are screened side by side.
pub const GROUP: usize = 4;

/// The plane that the sums of costs of a leaf or a node start from.
pub const COST_PLANE: usize = 0;
/// The same for its sums of weights, if they differ from row to row.
pub const WEIGHT_PLANE: usize = 1;

/// One step of a test: a plane, a code to hold against it, and a second operand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Op {
    pub plane: u32,
    pub code: u16,
    pub with: u16,
}

/// The leaves under one node.
pub struct Leaves<'a> {
    pub planes: &'a [Plane],
    /// Where in `planes` each child's begin.
    pub starts: &'a [usize; LANES],
    pub planes_each: usize,
    /// Whether they have no gap and no asymmetric column.
    pub plain: bool,
}

impl<'a> Leaves<'a> {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> &'a [Plane] {
        &self.planes[self.starts[lane]..][..self.planes_each]
    }
}

/// A query's test of the rows of a leaf.
///
/// As |a − b| = a + b − 2·min(a, b), and the sums of all a and of all b are known beforehand, a
/// number takes two instructions. Sums wrap, which can only lower them.
#[derive(Clone, Copy, Debug, Default)]
pub struct RowTest<'a> {
    /// Added to every sum of costs.
    pub cost: u16,
    /// Each takes off twice the lesser of the cell and `code`, which `with` repeats.
    pub points: &'a [Op],
    /// Each takes it off once.
    pub ends: &'a [Op],
    /// Each adds `with` where the cell is `code`.
    pub matches: &'a [Op],
    /// The same, but of no effect on rows without gaps.
    pub gaps: &'a [Op],
    /// Added to every sum of weights.
    pub weight: u16,
    /// Each adds `with` to that sum where the cell is `code`.
    pub weights: &'a [Op],
    /// Each admits only cells from `code` to `with`.
    pub gates: &'a [Op],
    /// The most steps that rounding adds to a sum of costs.
    pub slack: u16,
    /// The sum of weights at which a key is a sum of costs; `None` if all pairs have that one.
    pub usual_weight: Option<f32>,
    /// Whether a pair can weigh more than that, so that its key is less than its costs.
    pub can_weigh_more: bool,
}

/// A query's test of the children of a node. An interval takes two planes: low, then high.
#[derive(Clone, Copy, Debug, Default)]
pub struct BoxTest<'a> {
    /// Added to every sum.
    pub cost: u16,
    /// Each takes `with` off the first plane where the cell has no bit of `code`.
    pub refunds: &'a [Op],
    /// Each adds how far `code` lies outside the interval.
    pub spans: &'a [Op],
    /// The same, but at most `with` where a third plane marks gaps.
    pub gappy_spans: &'a [Op],
    /// Each adds `with` where the cell has no bit of `code`.
    pub levels: [&'a [Op]; 2],
    /// The first of a pair adds `with` where `code` is outside its interval, or where the cell of
    /// the second has no bit of that one's `code`; but at most the second's `with` where a third
    /// plane of the first marks gaps.
    pub rare_levels: &'a [[Op; 2]],
    /// Each admits only intervals that meet the one from `code` to `with`.
    pub gates: &'a [Op],
}

#[inline(always)]
fn load<S: Simd>(simd: S, planes: &[Plane], plane: usize) -> u16x32<S> {
    u16x32::load_array_ref(simd, &planes[plane].0)
}

#[inline(always)]
fn add_matches<S: Simd, const N: usize>(
    simd: S,
    ops: &[Op],
    leaves: &[&[Plane]; N],
    sums: &mut [u16x32<S>; N],
) {
    for op in ops {
        for (sum, leaf) in sums.iter_mut().zip(leaves) {
            let equal = load(simd, leaf, op.plane as usize).simd_eq(op.code);
            *sum += equal.select(u16x32::splat(simd, op.with), u16x32::splat(simd, 0));
        }
    }
}

#[inline(always)]
fn add_minima<S: Simd, const N: usize>(
    simd: S,
    ops: &[Op],
    leaves: &[&[Plane]; N],
    sums: &mut [u16x32<S>; N],
) {
    for op in ops {
        // Spreading 32 bits over a vector takes no more than a load.
        let code = u32x16::splat(simd, u32::from(op.with) << 16 | u32::from(op.code));
        for (sum, leaf) in sums.iter_mut().zip(leaves) {
            *sum += load(simd, leaf, op.plane as usize).min(code.bitcast::<u16x32<S>>());
        }
    }
}

impl RowTest<'_> {
    /// A key for each row of `N` leaves: at most its distance, in the query's own unit.
    ///
    /// The leaves are `plain` if they have no gap and no asymmetric column.
    #[inline(always)]
    pub fn keys<S: Simd, const N: usize>(
        &self,
        simd: S,
        leaves: &[&[Plane]; N],
        plain: bool,
    ) -> [Plane; N] {
        let costs = self.costs(simd, leaves, plain);
        self.keys_from(simd, costs, leaves, plain)
    }

    #[inline(always)]
    fn costs<S: Simd, const N: usize>(
        &self,
        simd: S,
        leaves: &[&[Plane]; N],
        plain: bool,
    ) -> [u16x32<S>; N] {
        let mut sums = [u16x32::splat(simd, 0); N];
        add_minima(simd, self.points, leaves, &mut sums);
        for sum in &mut sums {
            *sum += *sum;
        }
        add_minima(simd, self.ends, leaves, &mut sums);
        for (sum, leaf) in sums.iter_mut().zip(leaves) {
            *sum = load(simd, leaf, COST_PLANE) + self.cost - *sum;
        }
        add_matches(simd, self.matches, leaves, &mut sums);
        if !plain {
            add_matches(simd, self.gaps, leaves, &mut sums);
        }
        for sum in &mut sums {
            *sum = sum.saturating_sub(self.slack);
        }
        sums
    }

    #[inline(always)]
    fn keys_from<S: Simd, const N: usize>(
        &self,
        simd: S,
        mut sums: [u16x32<S>; N],
        leaves: &[&[Plane]; N],
        plain: bool,
    ) -> [Plane; N] {
        if !plain && let Some(usual) = self.usual_weight {
            let mut weights = sums;
            for (weight, leaf) in weights.iter_mut().zip(leaves) {
                *weight = load(simd, leaf, WEIGHT_PLANE) + self.weight;
            }
            add_matches(simd, self.weights, leaves, &mut weights);
            for (sum, weight) in sums.iter_mut().zip(weights) {
                *sum = scaled(*sum, usual, weight);
            }
        }
        let mut keys = [Aligned([0; LANES]); N];
        for (keys, sum) in keys.iter_mut().zip(sums) {
            sum.store_array(&mut keys.0);
        }
        keys
    }

    /// The keys of the first group of `N` among the `live` leaves that has one within `threshold`,
    /// after the group's lanes and before those of the group that have one. The leaves that were
    /// tried are taken out of `live`.
    #[inline(always)]
    pub fn first_near<S: Simd, const N: usize>(
        &self,
        simd: S,
        leaves: &Leaves,
        live: &mut Lanes,
        threshold: u16,
    ) -> Option<([usize; N], [Plane; N], Lanes)> {
        while live.count_ones() as usize >= N {
            let (mut chosen, mut planes) = ([0; N], [&[][..]; N]);
            for (lane, planes) in chosen.iter_mut().zip(&mut planes) {
                *lane = lanes::pop(live);
                *planes = leaves.get(*lane);
            }
            let costs = self.costs(simd, &planes, leaves.plain);
            let mut least = costs[0];
            for &costs in &costs[1..] {
                least = least.min(costs);
            }
            if self.can_weigh_more || least.simd_le(threshold).any_true() {
                let keys = self.keys_from(simd, costs, &planes, leaves.plain);
                let mut near = 0;
                for (at, keys) in keys.iter().enumerate() {
                    near |= Lanes::from(u16::at_most(simd, &keys.0, threshold) != 0) << at;
                }
                if near != 0 {
                    return Some((chosen, keys, near));
                }
            }
        }
        None
    }

    /// The rows of a leaf that pass every gate.
    #[inline(always)]
    pub fn admitted<S: Simd>(&self, simd: S, leaf: &[Plane]) -> Lanes {
        let mut lanes = Lanes::MAX;
        for gate in self.gates {
            let cells = load(simd, leaf, gate.plane as usize);
            lanes &= lanes::bits(cells.simd_ge(gate.code) & cells.simd_le(gate.with));
        }
        lanes
    }
}

/// `costs * usual / weights`, rounded down and saturated; the greatest key for 0 / 0.
#[inline(always)]
fn scaled<S: Simd>(costs: u16x32<S>, usual: f32, weights: u16x32<S>) -> u16x32<S> {
    // Odd and even lanes come apart and together again without a shuffle.
    let (costs, weights) = (costs.bitcast::<u32x16<S>>(), weights.bitcast::<u32x16<S>>());
    let even = quotient(costs & 0xFFFF, usual, weights & 0xFFFF);
    (even | (quotient(costs >> 16, usual, weights >> 16) << 16)).bitcast()
}

#[inline(always)]
fn quotient<S: Simd>(costs: u32x16<S>, usual: f32, weights: u32x16<S>) -> u32x16<S> {
    let (costs, weights): (f32x16<S>, f32x16<S>) =
        (costs.cast_signed().to_float(), weights.cast_signed().to_float());
    let keys = costs * usual / weights;
    let keys = keys.simd_lt(65_535.0).select(keys, f32x16::splat(keys.simd, 65_535.0));
    keys.to_int::<fearless_simd::i32x16<S>>().cast_unsigned()
}

impl BoxTest<'_> {
    /// The least steps to each child of a node, and the children that pass every gate.
    #[inline(always)]
    pub fn bounds<S: Simd>(&self, simd: S, node: &[Plane]) -> (Plane, Lanes) {
        let zero = u16x32::splat(simd, 0);
        let mut sum = load(simd, node, COST_PLANE);
        for op in self.refunds {
            sum = sum.saturating_sub(lacks(simd, node, op).select(zero + op.with, zero));
        }
        sum = sum.saturating_add(self.cost);
        for op in self.spans {
            sum = sum.saturating_add(outside(simd, node, op));
        }
        for op in self.gappy_spans {
            let most = !load(simd, node, op.plane as usize + 2) | op.with;
            sum = sum.saturating_add(outside(simd, node, op).min(most));
        }
        for ops in self.levels {
            for op in ops {
                sum = sum.saturating_add(lacks(simd, node, op).select(zero + op.with, zero));
            }
        }
        for [interval, bits] in self.rare_levels {
            let most = !load(simd, node, interval.plane as usize + 2) | bits.with;
            let absent = lacks(simd, node, bits) | outside(simd, node, interval).simd_gt(0);
            sum = sum.saturating_add(absent.select(most.min(interval.with), zero));
        }
        let mut lanes = Lanes::MAX;
        for gate in self.gates {
            let low = load(simd, node, gate.plane as usize);
            let high = load(simd, node, gate.plane as usize + 1);
            lanes &= lanes::bits(low.simd_le(gate.with) & high.simd_ge(gate.code));
        }
        (Aligned(sum.to_array()), lanes)
    }
}

#[inline(always)]
fn outside<S: Simd>(simd: S, node: &[Plane], op: &Op) -> u16x32<S> {
    let ends = &node[op.plane as usize..][..2];
    let code = u16x32::splat(simd, op.code);
    load(simd, ends, 0).saturating_sub(code) | code.saturating_sub(load(simd, ends, 1))
}

#[inline(always)]
fn lacks<S: Simd>(simd: S, node: &[Plane], op: &Op) -> fearless_simd::mask16x32<S> {
    (load(simd, node, op.plane as usize) & op.code).simd_eq(0)
}
