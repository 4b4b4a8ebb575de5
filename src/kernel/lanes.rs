//! Choosing among the lanes of a few vectors. A set of lanes is a bit mask.

use fearless_simd::{f32x16, f64x8, mask16x32, prelude::*, u16x32};

use super::Aligned;

/// The most rows of a leaf, and the most children of a node.
pub const LANES: usize = 32;

/// One bit per child or row.
pub type Lanes = u32;

/// The first `count` lanes.
#[inline(always)]
pub fn first(count: usize) -> Lanes {
    ((1_u64 << count) - 1) as Lanes
}

/// Takes the lowest lane out of a set that has one.
#[inline(always)]
pub fn pop(lanes: &mut Lanes) -> usize {
    let lane = lanes.trailing_zeros() as usize % LANES;
    *lanes &= *lanes - 1;
    lane
}

/// One bit for each lane of a mask. Its own `to_bitmask` takes PEXT on AVX2, which would double the
/// time of a search on AMD processors before Zen 3.
#[inline(always)]
pub fn bits<S: Simd>(mask: mask16x32<S>) -> Lanes {
    mask.narrow(mask).to_bitmask() as Lanes
}

/// A value by which children or rows are ranked.
pub trait Key: Copy + PartialOrd {
    /// The lanes that are at most `limit`.
    fn at_most<S: Simd>(simd: S, keys: &[Self; LANES], limit: Self) -> Lanes;

    /// The first of the `live` lanes that holds their least key. There must be one, and no NaN.
    fn least<S: Simd>(simd: S, keys: &[Self; LANES], live: Lanes) -> usize;
}

macro_rules! rank_by {
    ($element:ty, $vector:ident, $lanes:literal, $bits:expr) => {
        impl Key for $element {
            #[inline(always)]
            fn at_most<S: Simd>(simd: S, keys: &[Self; LANES], limit: Self) -> Lanes {
                let mut lanes = 0;
                for (position, keys) in keys.as_chunks::<$lanes>().0.iter().enumerate() {
                    let within = $vector::load_array_ref(simd, keys).simd_le(limit);
                    lanes |= ($bits(within) as Lanes) << (position * $lanes);
                }
                lanes
            }

            #[inline(always)]
            fn least<S: Simd>(simd: S, keys: &[Self; LANES], live: Lanes) -> usize {
                let mut least = $vector::splat(simd, <$element>::MAX);
                for (position, keys) in keys.as_chunks::<$lanes>().0.iter().enumerate() {
                    let live = <$vector<S> as SimdBase<S>>::Mask::from_bitmask(
                        simd,
                        u64::from(live >> (position * $lanes)),
                    );
                    least = live.select(least.min($vector::load_array_ref(simd, keys)), least);
                }
                pop(&mut (live & Self::at_most(simd, keys, least.reduce_min())))
            }
        }
    };
}

rank_by!(f32, f32x16, 16, SimdMask::to_bitmask);
rank_by!(f64, f64x8, 8, SimdMask::to_bitmask);
rank_by!(u16, u16x32, 32, bits);

/// Lowers each of `least` to the key in its lane.
#[inline(always)]
pub fn lower<S: Simd>(simd: S, least: &mut [u16; LANES], keys: &[u16; LANES]) {
    u16x32::load_array_ref(simd, least).min(u16x32::load_array_ref(simd, keys)).store_array(least);
}

/// One instruction, where `f32::min` takes three to look after NaN.
#[inline(always)]
pub fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn least_of(values: &[f32; LANES]) -> f32 {
    let mut least = [f32::INFINITY; 4];
    for values in values.as_chunks::<4>().0 {
        least = std::array::from_fn(|lane| lesser(least[lane], values[lane]));
    }
    least.into_iter().fold(f32::INFINITY, lesser)
}

/// Adds `share` of 2¹⁶ of each of `more` to the key in its lane, rounded down.
#[inline(always)]
pub fn add_share(keys: &mut [u16; LANES], more: &[u16; LANES], share: u16) {
    for (key, &more) in keys.iter_mut().zip(more) {
        *key = key.saturating_add(((u32::from(more) * u32::from(share)) >> 16) as u16);
    }
}

/// The `count`-th least of the `live` keys, of which there must be that many.
#[inline(always)]
pub fn nth_least<S: Simd>(simd: S, keys: &[u16; LANES], live: Lanes, count: usize) -> u16 {
    let (zero, live) = (u16x32::splat(simd, 0), mask16x32::from_bitmask(simd, live.into()));
    let keys = live.select(u16x32::load_array_ref(simd, keys), !zero);
    let mut below = [zero; 2];
    for pair in std::hint::black_box(keys.to_array()).as_chunks::<2>().0 {
        for (below, &key) in below.iter_mut().zip(pair) {
            *below += keys.simd_gt(key).select(zero + 1, zero);
        }
    }
    (below[0] + below[1]).simd_lt(count as u16).select(keys, zero).reduce_max()
}

/// Puts the `live` ones of `keys` in their places among some that ascend. The greatest drop out.
#[inline(always)]
pub fn merge<S: Simd>(
    simd: S,
    sorted: &mut [Aligned<u16, LANES>],
    keys: &[u16; LANES],
    live: Lanes,
) {
    // Each place takes the middle one of its key, the key before it and the new key.
    if let [only] = sorted {
        let (mut kept, mut live) = (u16x32::load_array_ref(simd, &only.0), live);
        while live != 0 {
            kept = kept.min(kept.shift_elements_right::<1>(0).max(keys[pop(&mut live)]));
        }
        return kept.store_array(&mut only.0);
    }
    let mut live = live;
    while live != 0 {
        let (key, mut before) = (keys[pop(&mut live)], u16x32::splat(simd, 0));
        for part in &mut *sorted {
            let kept = u16x32::load_array_ref(simd, &part.0);
            kept.min(before.slide::<31>(kept).max(key)).store_array(&mut part.0);
            before = kept;
        }
    }
}

/// Sorts values by the 16-bit keys in their upper halves. A few are placed by counting, which no
/// branch can get wrong.
#[inline(always)]
pub fn sort_by_key<S: Simd>(simd: S, values: &mut [u64]) {
    const FEW: usize = 2 * LANES;
    if values.len() > FEW {
        return values.sort_unstable();
    }
    let (mut copy, mut keys) = ([0; FEW], [u16::MAX; FEW]);
    for ((copy, key), &value) in copy.iter_mut().zip(&mut keys).zip(&*values) {
        (*copy, *key) = (value, (value >> 32) as u16);
    }
    let (low, high) =
        (u16x32::from_slice(simd, &keys[..LANES]), u16x32::from_slice(simd, &keys[LANES..]));
    // Equal keys take the places after the first of them, one by one.
    let mut taken = [0_u8; FEW];
    for (&value, &key) in copy[..values.len()].iter().zip(&keys) {
        let mut below = u64::from(bits(low.simd_lt(key)));
        if values.len() > LANES {
            below |= u64::from(bits(high.simd_lt(key))) << LANES;
        }
        let place = below.count_ones() as usize % FEW;
        values[place + usize::from(taken[place])] = value;
        taken[place] += 1;
    }
}
