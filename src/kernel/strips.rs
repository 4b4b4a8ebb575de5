//! Exact distances from one query to a strip of rows.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::{Aligned, Real};
use crate::metric::{EDGE, Metric, Rule};
use crate::{Result, Table, memory};

const VECTORS: usize = 4;
/// The rows whose running sums stay in registers across all columns.
pub const STRIP: usize = 8 * VECTORS;
/// A tile should stay in the first-level cache while a batch of queries passes over it.
pub const TILE_BYTES: usize = 24 << 10;

/// One column of one strip.
pub type Strip = Aligned<f64, STRIP>;
pub(super) type Vectors<S> = [f64x8<S>; VECTORS];

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, strip: &[f64; STRIP]) -> Vectors<S> {
    let mut vectors = [f64x8::splat(simd, 0.0); VECTORS];
    for (vector, cells) in vectors.iter_mut().zip(strip.as_chunks().0) {
        *vector = f64x8::load_array_ref(simd, cells);
    }
    vectors
}

#[inline(always)]
pub(super) fn store<S: Simd>(vectors: Vectors<S>) -> [f64; STRIP] {
    let mut strip = [0.0; STRIP];
    for (vector, cells) in vectors.iter().zip(strip.as_chunks_mut().0) {
        vector.store_array(cells);
    }
    strip
}

/// Consecutive rows of a table, strip after strip, each with its columns in term order.
pub struct Tile<'a> {
    metric: &'a Metric,
    strips: Vec<Strip>,
    plain: bool,
}

impl<'a> Tile<'a> {
    pub fn new(metric: &'a Metric) -> Result<Self> {
        Self::with_room(metric, Self::rows(metric))
    }

    /// One that takes up to `rows` rows with no further allocation.
    pub fn with_room(metric: &'a Metric, rows: usize) -> Result<Self> {
        let strips = memory::with_capacity(rows.div_ceil(STRIP) * metric.terms().len())?;
        Ok(Self { metric, strips, plain: true })
    }

    /// The number of rows that a tile should hold.
    pub fn rows(metric: &Metric) -> usize {
        (TILE_BYTES / size_of::<Strip>() / metric.terms().len()).max(1) * STRIP
    }

    #[inline(always)]
    pub fn fill(&mut self, table: Table, rows: Range<usize>) {
        let terms = self.metric.terms();
        let strips = rows.len().div_ceil(STRIP) * terms.len();
        self.strips.resize(strips, Aligned([0.0; STRIP]));
        self.plain = true;
        for (slot, term) in terms.iter().enumerate() {
            let cells = &table.column(term.column)[rows.clone()];
            self.plain &= self.metric.is_plain(cells);
            let (whole, rest) = cells.as_chunks::<STRIP>();
            for (position, cells) in whole.iter().enumerate() {
                self.strips[position * terms.len() + slot].0 = *cells;
            }
            if let Some(last) = self.strips.get_mut(whole.len() * terms.len() + slot) {
                last.0[..rest.len()].copy_from_slice(rest);
            }
        }
    }

    /// Takes any rows of a table.
    #[inline(always)]
    pub fn fill_listed(&mut self, table: Table, rows: &[u32]) {
        let terms = self.metric.terms();
        self.strips.resize(rows.len().div_ceil(STRIP) * terms.len(), Aligned([0.0; STRIP]));
        self.plain = true;
        for (slot, term) in terms.iter().enumerate() {
            let column = table.column(term.column);
            for (strip, rows) in
                self.strips.iter_mut().skip(slot).step_by(terms.len()).zip(rows.chunks(STRIP))
            {
                strip.0.iter_mut().zip(rows).for_each(|(cell, &row)| *cell = column[row as usize]);
                self.plain &= self.metric.is_plain(&strip.0[..rows.len()]);
            }
        }
    }

    /// Takes any rows, each with its cells in term order.
    #[inline(always)]
    pub fn fill_rows<'r>(&mut self, rows: impl ExactSizeIterator<Item = &'r [f64]>) {
        let width = self.metric.terms().len();
        self.strips.resize(rows.len().div_ceil(STRIP) * width, Aligned([0.0; STRIP]));
        self.plain = true;
        for (position, cells) in rows.enumerate() {
            self.plain &= self.metric.is_plain(cells);
            for (strip, &cell) in self.strips[position / STRIP * width..].iter_mut().zip(cells) {
                strip.0[position % STRIP] = cell;
            }
        }
    }

    /// Writes the distances to the tile's first `out.len()` rows. It is large, so it is compiled
    /// once and not into each caller.
    #[inline(never)]
    pub fn distances<S: Simd, T: Real>(&self, simd: S, query: &[f64], out: &mut [T]) {
        simd.vectorize(
            #[inline(always)]
            || self.write(simd, query, out),
        );
    }

    #[inline(always)]
    fn write<S: Simd, T: Real>(&self, simd: S, query: &[f64], out: &mut [T]) {
        let plain = self.plain && self.metric.is_plain(query);
        let strips = self.strips.chunks_exact(query.len());
        for (strip, out) in strips.zip(out.chunks_mut(STRIP)) {
            let distances = store(match plain {
                true => plain_distances(simd, self.metric, query, strip),
                false => any_distances(simd, self.metric, query, strip),
            });
            match out.first_chunk_mut::<STRIP>() {
                Some(whole) => convert(&distances, whole),
                None => convert(&distances, out),
            }
        }
    }
}

#[inline(always)]
fn convert<T: Real>(distances: &[f64], out: &mut [T]) {
    for (out, &distance) in out.iter_mut().zip(distances) {
        *out = T::from_f64(distance);
    }
}

#[inline(always)]
fn plain_distances<S: Simd>(
    simd: S,
    metric: &Metric,
    query: &[f64],
    strip: &[Strip],
) -> Vectors<S> {
    let mut costs = [f64x8::splat(simd, 0.0); VECTORS];
    // One loop with a branch would hold cells and sums at once, for which 16 registers are too few.
    let (terms, split, zero) = (metric.terms(), metric.differences(), costs[0]);
    for ((term, &value), cells) in terms[..split].iter().zip(query).zip(strip) {
        for (cost, cell) in costs.iter_mut().zip(load(simd, &cells.0)) {
            *cost += (cell - value).abs() * term.cost;
        }
    }
    for ((term, &code), cells) in terms[split..].iter().zip(&query[split..]).zip(&strip[split..]) {
        for (cost, cell) in costs.iter_mut().zip(load(simd, &cells.0)) {
            *cost += cell.simd_eq(code).select(zero, f64x8::splat(simd, term.cost));
        }
    }
    for cost in &mut costs {
        *cost /= metric.total_weight();
    }
    costs
}

/// Costs and weights are added up one after the other, as both together would not fit in 16
/// registers. Every lane adds something, if only 0: keeping the old sum in some lanes would take a
/// masked store, which is slow on AMD processors.
#[inline(always)]
fn any_distances<S: Simd>(simd: S, metric: &Metric, query: &[f64], strip: &[Strip]) -> Vectors<S> {
    let (mut costs, weights) =
        (any_costs(simd, metric, query, strip), any_weights(simd, metric, query, strip));
    for (cost, weight) in costs.iter_mut().zip(weights) {
        *cost /= weight.min(metric.total_weight());
    }
    costs
}

#[inline(always)]
fn any_costs<S: Simd>(simd: S, metric: &Metric, query: &[f64], strip: &[Strip]) -> Vectors<S> {
    let zero = f64x8::splat(simd, 0.0);
    let mut costs = [zero; VECTORS];
    for ((term, &value), cells) in metric.terms().iter().zip(query).zip(strip) {
        let full = f64x8::splat(simd, term.cost);
        let lone = f64x8::splat(simd, term.lone_gap_cost(value));
        macro_rules! add {
            ($cell:ident => $cost:expr) => {
                for (cost, cells) in costs.iter_mut().zip(cells.0.as_chunks().0) {
                    let $cell = f64x8::load_array_ref(simd, cells);
                    *cost += $cost;
                }
            };
        }
        match term.rule {
            _ if value.is_nan() => add!(cell => {
                let least = f64x8::splat(simd, term.gap_cost);
                let apart = (cell - term.query_stand_in).abs() * full;
                let lone = apart.simd_gt(least).select(apart, least);
                cell.is_nan().select(f64x8::splat(simd, term.two_gaps_cost), lone)
            }),
            Rule::Difference => {
                add!(cell => cell.is_nan().select(lone, (cell - value).abs() * full))
            }
            Rule::Equality | Rule::Presence => {
                add!(cell => cell.is_nan().select(lone, cell.simd_eq(value).select(zero, full)))
            }
            Rule::Caliper => add!(cell => {
                let caliper = cell.abs().max(value.abs()) * EDGE + term.caliper;
                cell.is_nan().select(lone, (cell - value).abs().simd_gt(caliper).select(full, zero))
            }),
        }
    }
    costs
}

#[inline(always)]
fn any_weights<S: Simd>(simd: S, metric: &Metric, query: &[f64], strip: &[Strip]) -> Vectors<S> {
    let zero = f64x8::splat(simd, 0.0);
    let mut weights = [zero; VECTORS];
    for ((term, &value), cells) in metric.terms().iter().zip(query).zip(strip) {
        let known = if value.is_nan() { term.gap_weight } else { term.weight };
        let (known, gap) = (f64x8::splat(simd, known), f64x8::splat(simd, term.gap_weight));
        if term.is_absence(value) {
            for (weight, cell) in weights.iter_mut().zip(load(simd, &cells.0)) {
                *weight += cell.is_nan().select(gap, cell.simd_gt(0.0).select(known, zero));
            }
        } else {
            for (weight, cell) in weights.iter_mut().zip(load(simd, &cells.0)) {
                *weight += cell.is_nan().select(gap, known);
            }
        }
    }
    weights
}
