//! Sums of look-up table rows, with the row's elements in the lanes.

use super::Real;

/// Elements whose sums stay in registers across all rows.
const BLOCK: usize = 64;

/// Sets `out` to the sum of the `out.len()` elements of `table` at each of `starts`.
#[inline(always)]
pub fn sum_rows<T: Real>(table: &[T], starts: &[usize], out: &mut [T]) {
    let done = sum_blocks::<T, BLOCK>(table, starts, out, 0);
    let done = sum_blocks::<T, 8>(table, starts, out, done);
    sum_blocks::<T, 1>(table, starts, out, done);
}

/// Does as many whole blocks as fit after `done`, and returns where they end.
#[inline(always)]
fn sum_blocks<T: Real, const N: usize>(
    table: &[T],
    starts: &[usize],
    out: &mut [T],
    mut done: usize,
) -> usize {
    for block in out[done..].as_chunks_mut::<N>().0 {
        let mut sums = [T::default(); N];
        for start in starts {
            for (sum, &value) in sums.iter_mut().zip(&table[start + done..][..N]) {
                *sum += value;
            }
        }
        *block = sums;
        done += N;
    }
    done
}
