//! Choosing among the lanes of a few vectors. A set of lanes is a bit mask.

use fearless_simd::{f64x8, prelude::*, u16x32};

/// One bit per child or row.
pub type Lanes = u128;

/// A value by which up to 128 children or rows are ranked.
pub trait Key: Copy + PartialOrd {
    /// The lanes that are at most `limit`.
    fn at_most<S: Simd>(simd: S, keys: &[Self], limit: Self) -> Lanes;

    /// The first of the `live` lanes that holds their least key. There must be one, and no NaN.
    fn least<S: Simd>(simd: S, keys: &[Self], live: Lanes) -> usize;
}

macro_rules! rank_by {
    ($element:ty, $vector:ident, $lanes:literal) => {
        impl Key for $element {
            #[inline(always)]
            fn at_most<S: Simd>(simd: S, keys: &[Self], limit: Self) -> Lanes {
                let mut lanes = 0;
                for (position, keys) in keys.as_chunks::<$lanes>().0.iter().enumerate() {
                    let within = $vector::load_array_ref(simd, keys).simd_le(limit);
                    lanes |= Lanes::from(within.to_bitmask()) << (position * $lanes);
                }
                lanes
            }

            #[inline(always)]
            fn least<S: Simd>(simd: S, keys: &[Self], live: Lanes) -> usize {
                if live & (live - 1) == 0 {
                    return live.trailing_zeros() as usize;
                }
                let mut least = $vector::splat(simd, <$element>::MAX);
                for (position, keys) in keys.as_chunks::<$lanes>().0.iter().enumerate() {
                    let live = <$vector<S> as SimdBase<S>>::Mask::from_bitmask(
                        simd,
                        (live >> (position * $lanes)) as u64,
                    );
                    least = live.select(least.min($vector::load_array_ref(simd, keys)), least);
                }
                (live & Self::at_most(simd, keys, least.reduce_min())).trailing_zeros() as usize
            }
        }
    };
}

rank_by!(f64, f64x8, 8);
rank_by!(u16, u16x32, 32);
