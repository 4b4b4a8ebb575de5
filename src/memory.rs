//! Refusing an allocation before the operating system kills the process for it.

use crate::{Error, Result};

/// Asking the system costs more than smaller allocations do.
const ALWAYS_GRANTED: f64 = 32e6;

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
