//! What cutting each column of a sample at its mean would do, with the columns in the lanes.

use fearless_simd::{f64x8, prelude::*};

/// The columns that are summed up at a time.
pub const COLUMNS: usize = 8;

/// Some columns of a sample, each cut at the mean of its known cells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Halves {
    pub mean: [f64; COLUMNS],
    /// The numbers of known cells, of those below the mean, and of those that differ from the
    /// known cell before them.
    pub known: [f64; COLUMNS],
    pub below: [f64; COLUMNS],
    pub changes: [f64; COLUMNS],
    /// How far the cells of one half are from the other half, on average over both halves. Not
    /// finite unless both have cells.
    pub apart: [f64; COLUMNS],
    /// The standard deviation.
    pub deviation: [f64; COLUMNS],
}

/// Sums up the `part`-th eight cells of each row of a sample whose rows have `parts` eights.
#[inline(always)]
pub fn halve<S: Simd>(simd: S, sample: &[[f64; COLUMNS]], part: usize, parts: usize) -> Halves {
    let zero = f64x8::splat(simd, 0.0);
    let (mut sum, mut known, mut changes, mut last) = (zero, zero, zero, zero + f64::NAN);
    for row in sample.chunks_exact(parts) {
        let cells = f64x8::load_array_ref(simd, &row[part]);
        let is_known = cells.simd_eq(cells);
        sum = is_known.select(sum + cells, sum);
        known = is_known.select(known + 1.0, known);
        changes = (cells - last).abs().simd_gt(0.0).select(changes + 1.0, changes);
        last = is_known.select(cells, last);
    }
    let mean = sum / known;
    let (mut below, mut shortfall, mut squares) = (zero, zero, zero);
    let (mut last_below, mut first_above) = (zero + f64::NEG_INFINITY, zero + f64::INFINITY);
    for row in sample.chunks_exact(parts) {
        let offset = f64x8::load_array_ref(simd, &row[part]) - mean;
        let (is_below, is_above) = (offset.simd_lt(0.0), offset.simd_ge(0.0));
        below = is_below.select(below + 1.0, below);
        shortfall = is_below.select(shortfall - offset, shortfall);
        squares = (is_below | is_above).select(squares + offset * offset, squares);
        last_below = is_below.select(last_below.max(offset), last_below);
        first_above = is_above.select(first_above.min(offset), first_above);
    }
    let between_means = shortfall / below + shortfall / (known - below);
    Halves {
        mean: mean.to_array(),
        known: known.to_array(),
        below: below.to_array(),
        changes: changes.to_array(),
        apart: ((between_means + first_above - last_below) * 0.5).to_array(),
        deviation: (squares / known).sqrt().to_array(),
    }
}

/// Adds to `sums` the products of the cell at `column` with every cell of its row, over all rows.
#[inline(always)]
pub fn products<S: Simd>(
    simd: S,
    sample: &[[f64; COLUMNS]],
    column: usize,
    parts: usize,
    sums: &mut [[f64; COLUMNS]],
) {
    for (part, sums) in sums.iter_mut().enumerate() {
        let mut sum = f64x8::splat(simd, 0.0);
        for row in sample.chunks_exact(parts) {
            sum += f64x8::load_array_ref(simd, &row[part]) * row.as_flattened()[column];
        }
        sum.store_array(sums);
    }
}
