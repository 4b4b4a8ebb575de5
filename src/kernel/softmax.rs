//! A soft vote among one row's neighbours, with the neighbours in the lanes.
//!
//! These are plain loops over arrays, which the compiler turns into vectors. They keep one order
//! of operations, so every level gives the same bits.

use super::lanes::lesser;

pub const WIDTH: usize = 16;

/// One value for each of some neighbours.
pub type Block = [f32; WIDTH];

/// `sums += factor * values`.
#[inline(always)]
pub fn add_scaled(sums: &mut Block, factor: f32, values: &Block) {
    *sums = std::array::from_fn(|lane| sums[lane] + factor * values[lane]);
}

/// `sums += a * b`.
#[inline(always)]
pub fn add_products(sums: &mut Block, a: &Block, b: &Block) {
    *sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
}

#[inline(always)]
fn reduce(mut values: Block, join: impl Fn(f32, f32) -> f32) -> f32 {
    for half in [8, 4, 2, 1] {
        let (low, high) = values.split_at_mut(half);
        low.iter_mut().zip(high).for_each(|(low, high)| *low = join(*low, *high));
    }
    values[0]
}

#[inline(always)]
pub fn sum(values: Block) -> f32 {
    reduce(values, |a, b| a + b)
}

/// Turns distances into shares of the vote, in proportion to exp(−distance).
#[inline(always)]
pub fn softmin(blocks: &mut [Block]) {
    let mut least = [f32::MAX; WIDTH];
    for block in &*blocks {
        least = std::array::from_fn(|lane| lesser(least[lane], block[lane]));
    }
    let (least, mut total) = (reduce(least, lesser), [0.0; WIDTH]);
    for block in &mut *blocks {
        for value in &mut *block {
            // (1 − x/256)²⁵⁶, as the fit of the weights needs no more digits. The floor keeps clear
            // of subnormal numbers, which are slow.
            *value = 1.0 - lesser(*value - least, 40.0) / 256.0;
            for _ in 0..8 {
                *value *= *value;
            }
        }
        add_scaled(&mut total, 1.0, block);
    }
    let factor = sum(total).recip();
    blocks.as_flattened_mut().iter_mut().for_each(|value| *value *= factor);
}
