//! Refusing an allocation before the operating system kills the process for it.

use ndarray::Array2;

use crate::{Error, Result};

/// Asking the system costs more than smaller allocations do.
const ALWAYS_GRANTED: f64 = 32e6;
const SMALL: f64 = 64e3;
const HEADROOM: f64 = 8e6;

/// Fails with [`Error::TooLarge`] unless `bytes` more can be allocated and filled.
pub fn ensure(bytes: f64, what: &str, remedy: &str) -> Result<()> {
    if bytes <= ALWAYS_GRANTED || (bytes <= available() && address_space_holds(bytes)) {
        return Ok(());
    }
    Err(Error::TooLarge { what: what.into(), bytes, remedy: remedy.into() })
}

fn available() -> f64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    // A container's "free" figure counts the page cache as used, though it would be given back.
    let container =
        system.cgroup_limits().map_or(u64::MAX, |cap| cap.total_memory.saturating_sub(cap.rss));
    let reclaimable = system.total_memory().saturating_sub(system.used_memory());
    reclaimable.min(container) as f64
}

/// Sees a `ulimit -v` cap. The pages are never touched.
fn address_space_holds(bytes: f64) -> bool {
    let mut probe = Vec::<u8>::new();
    let granted = probe.try_reserve_exact(bytes as usize).is_ok();
    std::hint::black_box(&probe);
    granted
}

/// Fails unless `len` values were `granted`, with room beside them for the small allocations that
/// cannot report a failure.
fn settle<T>(granted: bool, len: usize) -> Result<()> {
    let bytes = len as f64 * size_of::<T>() as f64;
    if granted && (bytes < SMALL || address_space_holds(HEADROOM)) {
        return Ok(());
    }
    let (what, remedy) = ("a working buffer".into(), "work on fewer rows at a time".into());
    Err(Error::TooLarge { what, bytes, remedy })
}

/// Makes room for `more` values, in growing steps as `Vec::reserve` does.
#[inline]
pub(crate) fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    if values.capacity() - values.len() >= more {
        return Ok(());
    }
    settle::<T>(values.try_reserve(more).is_ok(), values.len().saturating_add(more))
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
    settle::<T>(values.is_ok(), len)?;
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
        None => items.try_for_each(|item| reserve(&mut values, 1).map(|()| values.push(item)))?,
    }
    Ok(values)
}

/// `Array2::zeros`, which can fail.
pub(crate) fn zeros<T: bytemuck::Zeroable>(shape: (usize, usize)) -> Result<Array2<T>> {
    let values = zeroed(shape.0.saturating_mul(shape.1))?;
    Array2::from_shape_vec(shape, values).map_err(|error| Error::Invalid(error.to_string()))
}
