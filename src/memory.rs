//! Refusing an allocation before the operating system kills the process for it.

use std::cell::Cell;
use std::collections::BinaryHeap;

use ndarray::{Array2, ArrayViewMut2};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate};

use crate::{Error, Result};

/// Asking the system costs more than smaller allocations do.
const ALWAYS_GRANTED: f64 = 32e6;
const SMALL: f64 = 64e3;
const HEADROOM: f64 = 8e6;
/// Under a cap, a thread may get no heap of its own, and then even the least buffer takes a page.
/// Counting a quarter of that is enough, as a look is due after a sixteenth of the headroom.
const LEAST_COUNTED: f64 = 1024.0;

thread_local! {
    /// The bytes that this thread was granted since it last looked for headroom.
    static UNCHECKED: Cell<f64> = const { Cell::new(0.0) };
}

/// Fails with [`Error::TooLarge`] unless `bytes` more can be allocated and filled.
pub fn ensure(bytes: f64, what: &str, remedy: &str) -> Result<()> {
    let is_free = bytes <= ALWAYS_GRANTED || bytes <= available();
    if is_free && probe(bytes as usize).is_ok() {
        return Ok(());
    }
    Err(Error::TooLarge { what: what.into(), bytes, remedy: remedy.into() })
}

/// Without limit where the system's figures cannot be read.
fn available() -> f64 {
    let Ok(mut system) = sysinfo::System::new() else { return f64::INFINITY };
    system.refresh_memory();
    let group = sysinfo::get_current_pid().ok().and_then(|pid| {
        let (own, details) = (ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing());
        system.refresh_processes_specifics(own, false, details.without_tasks());
        system.process(pid)?.cgroup_limits()
    });
    // A control group's "free" figure counts the page cache as used, though it would be given back.
    let group = group.map(|limits| (limits.total_memory, limits.rss));
    // On macOS, `used_memory` counts pages that would be compressed to make room.
    let taken = system.total_memory().saturating_sub(system.available_memory());
    least_room([(system.total_memory(), taken)].into_iter().chain(group))
}

/// From pairs of a total, which is 0 if unknown, and what is used of it.
fn least_room(limits: impl Iterator<Item = (u64, u64)>) -> f64 {
    let known = limits.filter(|&(total, _)| total > 0);
    known.map(|(total, used)| total.saturating_sub(used) as f64).fold(f64::INFINITY, f64::min)
}

/// Sees a `ulimit -v` cap. The pages are never touched.
fn address_space_holds(bytes: f64) -> bool {
    let mut probe = Vec::<u8>::new();
    let granted = probe.try_reserve_exact(bytes as usize).is_ok();
    std::hint::black_box(&probe);
    granted
}

/// Fails unless `len` values of a `size` were `granted`, with room beside them for the small allocations that
/// cannot report a failure.
#[inline(never)]
fn settle(granted: bool, len: usize, size: usize) -> Result<()> {
    let bytes = len as f64 * size as f64;
    // Many small buffers use up the room as one large one does.
    let small = UNCHECKED.get() + bytes.max(LEAST_COUNTED);
    let is_due = bytes >= SMALL || small >= HEADROOM / 16.0;
    UNCHECKED.set(if is_due { 0.0 } else { small });
    if granted && (!is_due || address_space_holds(HEADROOM)) {
        return Ok(());
    }
    let (what, remedy) = ("a working buffer".into(), "work on fewer rows at a time".into());
    Err(Error::TooLarge { what, bytes, remedy })
}

/// Fails unless there is room for `bytes` in buffers that cannot report a failure themselves.
pub(crate) fn probe(bytes: usize) -> Result<()> {
    settle((bytes as f64) < SMALL || address_space_holds(bytes as f64 + HEADROOM), bytes, 1)
}

/// The same for a few copies of a metric of so many columns.
pub(crate) fn probe_columns(count: usize) -> Result<()> {
    probe(512 * count)
}

/// Makes room for `more` values, in growing steps as `Vec::reserve` does.
#[inline]
pub(crate) fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    if values.capacity() - values.len() >= more {
        return Ok(());
    }
    settle(values.try_reserve(more).is_ok(), values.len().saturating_add(more), size_of::<T>())
}

/// `Vec::push`, which can fail.
#[inline]
pub(crate) fn push<T>(values: &mut Vec<T>, value: T) -> Result<()> {
    reserve(values, 1).map(|()| values.push(value))
}

/// `BinaryHeap::push`, which can fail.
#[inline]
pub(crate) fn push_on_heap<T: Ord>(heap: &mut BinaryHeap<T>, value: T) -> Result<()> {
    if heap.len() == heap.capacity() {
        settle(heap.try_reserve(1).is_ok(), heap.len() + 1, size_of::<T>())?;
    }
    heap.push(value);
    Ok(())
}

/// `Vec::with_capacity`, which can fail.
pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    reserve(&mut values, len)?;
    Ok(values)
}

/// `vec![0; len]`, which can fail. Its pages are not touched, so threads can share that work.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    let values = bytemuck::allocation::try_zeroed_vec(len);
    settle(values.is_ok(), len, size_of::<T>())?;
    Ok(values.unwrap_or_default())
}

/// `vec![value; len]`, which can fail.
pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut values = with_capacity(len)?;
    values.resize(len, value);
    Ok(values)
}

/// `collect`, which can fail. Room is made for as many items as the iterator says it may have.
pub(crate) fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let mut items = items.into_iter();
    let (least, most) = items.size_hint();
    let mut values = with_capacity(most.unwrap_or(least))?;
    match most {
        Some(_) => values.extend(items),
        None => items.try_for_each(|item| push(&mut values, item))?,
    }
    Ok(values)
}

/// `Array2::zeros`, which can fail.
pub(crate) fn zeros<T: bytemuck::Zeroable>(shape: (usize, usize)) -> Result<Array2<T>> {
    let values = zeroed(shape.0.saturating_mul(shape.1))?;
    Array2::from_shape_vec(shape, values).map_err(|error| Error::Invalid(error.to_string()))
}

/// The values of a caller's output array, which must have this shape.
pub(crate) fn flat<T>(out: ArrayViewMut2<'_, T>, shape: (usize, usize)) -> Result<&mut [T]> {
    let unfit = || Error::Invalid(format!("the output must be contiguous, of the shape {shape:?}"));
    (out.dim() == shape).then(|| out.into_slice()).flatten().ok_or_else(unfit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_known_limit_counts() {
        assert_eq!(least_room([(100, 30), (50, 10)].into_iter()), 40.0);
        assert_eq!(least_room([(0, 0)].into_iter()), f64::INFINITY);
        assert!(ensure(1e18, "this", "less").is_err() && ensure(4e7, "this", "less").is_ok());
    }

    #[test]
    fn an_allocation_that_cannot_be_had_is_an_error() {
        assert!(zeroed::<f64>(1 << 55).is_err() && filled(1_u8, 1 << 60).is_err());
    }
}
