//! Costs of a strip of rows against cluster centres.

use fearless_simd::{f64x8, prelude::*, u32x16};

use super::strips::{STRIP, Strip, Vectors, load, store};

/// Which columns enter the cost.
#[derive(Clone, Debug, Default)]
pub struct CostTerms {
    /// Each adds its squared difference.
    pub numeric: Vec<usize>,
    /// Each adds its cost on a mismatch.
    pub nominal: Vec<(usize, f64)>,
    /// Whether a numeric cell can be missing. Missing cells cost nothing.
    pub gaps: bool,
}

#[inline(always)]
fn cost_vectors<S: Simd>(
    simd: S,
    terms: &CostTerms,
    strip: &[Strip],
    centre: &[f64],
) -> Vectors<S> {
    let mut costs = load(simd, &[0.0; STRIP]);
    let zero = costs[0];
    let (gappy, complete) =
        terms.numeric.split_at(if terms.gaps { terms.numeric.len() } else { 0 });
    for &column in complete {
        let value = centre[column];
        for (cost, cell) in costs.iter_mut().zip(load(simd, &strip[column].0)) {
            *cost = (cell - value).mul_add(cell - value, *cost);
        }
    }
    for &column in gappy {
        let value = centre[column];
        for (cost, cell) in costs.iter_mut().zip(load(simd, &strip[column].0)) {
            let apart = cell.is_nan().select(zero, cell - value);
            *cost = apart.mul_add(apart, *cost);
        }
    }
    for &(column, mismatch) in &terms.nominal {
        let code = centre[column];
        for (cost, cell) in costs.iter_mut().zip(load(simd, &strip[column].0)) {
            *cost += (cell.simd_lt(code) | cell.simd_gt(code))
                .select(f64x8::splat(simd, mismatch), zero);
        }
    }
    costs
}

/// Each row's cost against one centre.
#[inline(always)]
pub fn costs<S: Simd>(simd: S, terms: &CostTerms, strip: &[Strip], centre: &[f64]) -> [f64; STRIP] {
    store(cost_vectors(simd, terms, strip, centre))
}

#[inline(always)]
fn store_labels<S: Simd>(labels: Vectors<S>) -> [u32; STRIP] {
    // Adding 2⁵² leaves a small whole number in the low bits, with no conversion.
    let mut whole = [0; STRIP];
    for (label, number) in whole.iter_mut().zip(store(labels)) {
        *label = (number + 4_503_599_627_370_496.0).to_bits() as u32;
    }
    whole
}

/// Each row's cheapest centre, the first among equals, and its cost.
#[inline(always)]
pub fn cheapest<S: Simd>(
    simd: S,
    terms: &CostTerms,
    strip: &[Strip],
    centres: &[f64],
) -> ([u32; STRIP], [f64; STRIP]) {
    let (mut labels, mut least) = (load(simd, &[0.0; STRIP]), load(simd, &[f64::INFINITY; STRIP]));
    let mut number = f64x8::splat(simd, 0.0);
    for centre in centres.chunks_exact(strip.len()) {
        let costs = cost_vectors(simd, terms, strip, centre);
        for ((label, least), cost) in labels.iter_mut().zip(&mut least).zip(costs) {
            *label = cost.simd_lt(*least).select(number, *label);
            *least = least.min(cost);
        }
        number += 1.0;
    }
    (store_labels(labels), store(least))
}

/// The square roots of `squares` times `factors`.
#[inline(always)]
pub fn radii<S: Simd>(simd: S, squares: &[f64; STRIP], factors: &[f64; STRIP]) -> [f64; STRIP] {
    let mut radii = load(simd, squares);
    for (radius, factor) in radii.iter_mut().zip(load(simd, factors)) {
        *radius = (*radius * factor).sqrt();
    }
    store(radii)
}

/// Follows each row's highest score over the clusters. Ties go to the smaller radius.
pub struct Highest<S: Simd> {
    labels: Vectors<S>,
    scores: Vectors<S>,
    radii: Vectors<S>,
}

impl<S: Simd> Highest<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zeros = load(simd, &[0.0; STRIP]);
        Self { labels: zeros, scores: load(simd, &[f64::NEG_INFINITY; STRIP]), radii: zeros }
    }

    #[inline(always)]
    pub fn include(
        &mut self,
        simd: S,
        cluster: usize,
        scores: &[f64; STRIP],
        radii: &[f64; STRIP],
    ) {
        let number = f64x8::splat(simd, cluster as f64);
        let offered = load(simd, scores).into_iter().zip(load(simd, radii));
        for (vector, (score, radius)) in offered.enumerate() {
            let tied = score.simd_eq(self.scores[vector]) & radius.simd_lt(self.radii[vector]);
            let wins = score.simd_gt(self.scores[vector]) | tied;
            self.labels[vector] = wins.select(number, self.labels[vector]);
            self.scores[vector] = wins.select(score, self.scores[vector]);
            self.radii[vector] = wins.select(radius, self.radii[vector]);
        }
    }

    #[inline(always)]
    pub fn finish(self) -> ([u32; STRIP], [f64; STRIP]) {
        (store_labels(self.labels), store(self.scores))
    }
}

/// The lanes in which up to a strip of `old` labels differ from the `new` ones.
#[inline(always)]
pub fn changed<S: Simd>(simd: S, old: &[u32], new: &[u32]) -> u64 {
    if old.len() < STRIP {
        return old
            .iter()
            .zip(new)
            .rev()
            .fold(0, |lanes, (old, new)| lanes << 1 | u64::from(old != new));
    }
    let mut lanes = 0;
    for first in (0..STRIP).step_by(16) {
        let (old, new) = (
            u32x16::from_slice(simd, &old[first..][..16]),
            u32x16::from_slice(simd, &new[first..][..16]),
        );
        lanes |= old.simd_ne(new).to_bitmask() << first;
    }
    lanes
}
