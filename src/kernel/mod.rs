//! The vector loops: the only user of SIMD.
//!
//! Each loop is written once over `fearless_simd`'s portable vectors, with rows in the lanes.
//! Other modules enter through [`dispatch`] and only hand the token on. Everything between the
//! two must be `#[inline(always)]`, or it is compiled without the wide instructions.

pub(crate) mod boxes;
pub(crate) mod centres;
pub(crate) mod centroids;
pub(crate) mod halves;
pub(crate) mod lanes;
pub(crate) mod screen;
pub(crate) mod softmax;
pub(crate) mod strips;
pub(crate) mod sums;

use std::ops::{AddAssign, Mul};

pub use fearless_simd::Level;
pub(crate) use fearless_simd::{Simd, dispatch};

/// Values that start on a cache line, so that no vector load straddles two.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct Aligned<T, const N: usize>(pub [T; N]);

/// The SIMD levels that this machine can run, by name, the best first.
pub fn simd_levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let wide = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let wide = [("native", Some(best))];
    let present = wide.into_iter().filter_map(|(name, level)| Some((name, level?)));
    present.chain([("baseline", Level::baseline())]).collect()
}

/// An element type of results: `f32` or `f64`.
pub trait Real: bytemuck::Pod + Default + Send + Sync + AddAssign + Mul<Output = Self> {
    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;
}

impl Real for f64 {
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }
}

impl Real for f32 {
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

/// Asks for the cache lines of `values` before they are needed.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T]) {
    for position in (0..values.len()).step_by((64 / size_of::<T>()).max(1)) {
        prefetch_index::prefetch_index(values, position);
    }
}
