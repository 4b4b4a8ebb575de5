//! A 16-bit lower bound on the cost of each row of a leaf, 32 rows to a vector.
//!
//! Costs are counted in whole steps. A number is stored as the floor of its position in steps,
//! clamped to 16 bits: clamping only shrinks a difference, and flooring adds less than one step,
//! which the threshold allows for. Mismatch costs are rounded down, codes that collide only hide
//! a mismatch, and sums saturate. So no row within the limit is ever screened out, however far
//! out the query lies. The survivors are confirmed by the definition.

use fearless_simd::{prelude::*, u16x32};

use super::Aligned;
use super::lanes::{Key, Lanes};
use crate::metric::{Metric, Rule};

/// The most rows of a leaf.
pub const LEAF: usize = 128;
const VECTORS: usize = LEAF / 32;
const GAP: u16 = u16::MAX;

/// One column of one leaf.
pub type Codes = Aligned<u16, LEAF>;

/// One term in steps.
#[derive(Clone, Copy, Debug)]
struct Scale {
    centre: f64,
    steps_per_unit: f64,
    mismatch: u16,
    gap: u16,
    two_gaps: u16,
    /// The weight, times steps per unit of cost, that a gap takes from the denominator.
    lost_to_gap: f64,
    /// The same for two absences.
    lost_to_absence: f64,
}

/// The 16-bit form of a metric.
#[derive(Debug)]
pub struct Screen {
    scales: Vec<Scale>,
    differences: usize,
    steps_per_cost: f64,
}

/// The 16-bit form of a query.
#[derive(Debug, Default)]
pub struct Probe {
    codes: Vec<u16>,
    /// Steps per unit of distance at the greatest denominator that the query allows.
    steps_per_distance: f64,
}

impl Screen {
    /// Scales by the cost of a far pair. Sums must reach past it, and each number must reach
    /// across its column, which in a wide table is a small part of it: there steps can be finer.
    pub fn new(metric: &Metric, centres: &[f64], typical_cost: f64) -> Self {
        let typical_steps = (2048 * metric.terms().len()).clamp(16_384, 49_152) as f64;
        let steps_per_cost = typical_steps / typical_cost.clamp(1e-100, 1e100);
        let scales = metric.terms().iter().zip(centres).map(|(term, &centre)| Scale {
            centre,
            steps_per_unit: (term.cost * steps_per_cost).min(f64::MAX),
            mismatch: match term.rule {
                Rule::Difference | Rule::Caliper => 0,
                Rule::Equality | Rule::Presence => (term.cost * steps_per_cost) as u16,
            },
            two_gaps: (term.two_gaps_cost * steps_per_cost) as u16,
            gap: (term.gap_cost * steps_per_cost) as u16,
            lost_to_gap: (term.weight - term.gap_weight) * steps_per_cost,
            lost_to_absence: match term.rule {
                Rule::Presence => term.weight * steps_per_cost,
                Rule::Difference | Rule::Equality | Rule::Caliper => 0.0,
            },
        });
        Self { scales: scales.collect(), differences: metric.differences(), steps_per_cost }
    }

    /// The code of a cell of the term at `slot`.
    #[inline(always)]
    pub fn code(&self, slot: usize, cell: f64) -> u16 {
        let scale = &self.scales[slot];
        let code = match slot < self.differences {
            true => ((cell - scale.centre) * scale.steps_per_unit + 32768.0) as u16,
            false => cell as i32 as u16,
        };
        if cell.is_nan() { GAP } else { code.min(GAP - 1) }
    }

    #[inline(always)]
    pub fn prepare(&self, metric: &Metric, query: &[f64], probe: &mut Probe) {
        probe.codes.clear();
        let mut weight = 0.0;
        for (slot, (term, &cell)) in metric.terms().iter().zip(query).enumerate() {
            probe.codes.push(self.code(slot, cell));
            weight += if cell.is_nan() { term.gap_weight } else { term.weight };
        }
        probe.steps_per_distance = weight * self.steps_per_cost;
    }

    /// The most steps that a row within `limit` can show.
    #[inline(always)]
    pub fn threshold(&self, probe: &Probe, limit: f64) -> u16 {
        // One step per floored number, and two for all rounding in `f64`.
        (limit * probe.steps_per_distance + (self.differences + 2) as f64) as u16
    }

    /// Steps to the `rows` rows of a leaf, where neither side has a gap or an asymmetric column.
    #[inline(always)]
    pub fn plain_steps<S: Simd>(
        &self,
        simd: S,
        probe: &Probe,
        leaf: &[Codes],
        rows: usize,
    ) -> [u16; LEAF] {
        match rows.div_ceil(32) {
            ..=2 => self.plain_vectors::<S, 2>(simd, probe, leaf),
            3 => self.plain_vectors::<S, 3>(simd, probe, leaf),
            _ => self.plain_vectors::<S, VECTORS>(simd, probe, leaf),
        }
    }

    #[inline(always)]
    fn plain_vectors<S: Simd, const USED: usize>(
        &self,
        simd: S,
        probe: &Probe,
        leaf: &[Codes],
    ) -> [u16; LEAF] {
        let split = self.differences;
        let mut steps = [u16x32::splat(simd, 0); VECTORS];
        for (&code, cells) in probe.codes[..split].iter().zip(leaf) {
            for (sum, cell) in steps[..USED].iter_mut().zip(load(simd, cells)) {
                *sum = sum.saturating_add(cell.max(code) - cell.min(code));
            }
        }
        let levels = probe.codes[split..].iter().zip(&leaf[split..]);
        for ((&code, cells), scale) in levels.zip(&self.scales[split..]) {
            for (sum, cell) in steps[..USED].iter_mut().zip(load(simd, cells)) {
                *sum = (cell.simd_eq(code)).select(*sum, sum.saturating_add(scale.mismatch));
            }
        }
        flatten(steps)
    }

    /// Steps to the rows of any leaf, and the rows that can be within `limit`.
    ///
    /// A row that drops a weight w from the denominator is within the limit only if it would be
    /// with the full denominator and a further cost of limit · w.
    #[inline(always)]
    pub fn any_steps<S: Simd>(
        &self,
        simd: S,
        probe: &Probe,
        leaf: &[Codes],
        limit: f64,
    ) -> ([u16; LEAF], Lanes) {
        let zero = u16x32::splat(simd, 0);
        let (mut steps, mut surcharges) = ([zero; VECTORS], [zero; VECTORS]);
        let columns = probe.codes.iter().zip(leaf).zip(&self.scales);
        for (slot, ((&code, cells), scale)) in columns.enumerate() {
            if code == GAP {
                for sum in &mut steps {
                    *sum = sum.saturating_add(scale.two_gaps);
                }
                continue;
            }
            let for_gap = (limit * scale.lost_to_gap) as u16;
            let sums = steps.iter_mut().zip(&mut surcharges);
            for ((sum, surcharge), cell) in sums.zip(load(simd, cells)) {
                let observed = match slot < self.differences {
                    true => cell.max(code) - cell.min(code),
                    false => cell.simd_eq(code).select(zero, zero + scale.mismatch),
                };
                let gap = cell.simd_eq(GAP);
                *sum = sum.saturating_add(gap.select(zero + scale.gap, observed));
                *surcharge = gap.select(surcharge.saturating_add(for_gap), *surcharge);
                if scale.lost_to_absence > 0.0 && code == 0 {
                    let charged = surcharge.saturating_add((limit * scale.lost_to_absence) as u16);
                    *surcharge = cell.simd_eq(0).select(charged, *surcharge);
                }
            }
        }
        for (surcharge, sum) in surcharges.iter_mut().zip(steps) {
            *surcharge = surcharge.saturating_add(sum);
        }
        let live = u16::at_most(simd, &flatten(surcharges), self.threshold(probe, limit));
        (flatten(steps), live)
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, codes: &Codes) -> [u16x32<S>; VECTORS] {
    let mut vectors = [u16x32::splat(simd, 0); VECTORS];
    for (vector, codes) in vectors.iter_mut().zip(codes.0.as_chunks().0) {
        *vector = u16x32::load_array_ref(simd, codes);
    }
    vectors
}

#[inline(always)]
fn flatten<S: Simd>(vectors: [u16x32<S>; VECTORS]) -> [u16; LEAF] {
    let mut steps = [0; LEAF];
    for (vector, steps) in vectors.iter().zip(steps.as_chunks_mut().0) {
        vector.store_array(steps);
    }
    steps
}
