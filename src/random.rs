//! Random choices that depend on a seed alone.

use rand::{RngExt, SeedableRng};

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// The generator of one numbered part of a job, whichever thread runs it.
pub fn stream(seed: u64, number: usize) -> Random {
    Random::seed_from_u64(Random::seed_from_u64(seed).random::<u64>().wrapping_add(number as u64))
}

/// The position at which the running sum passes `left`, or else the last with any size.
pub fn pick(sizes: impl Iterator<Item = f64>, left: &mut f64) -> usize {
    let mut last = 0;
    for (position, size) in sizes.enumerate().filter(|(_, size)| *size > 0.0) {
        if size > *left {
            return position;
        }
        *left -= size;
        last = position;
    }
    last
}
