//! Running the core without the GIL, while Ctrl-C and progress still work.

use std::sync::OnceLock;

use ndarray::ArrayViewMut2;
use numpy::{Element, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::{Level, Result, Runtime};

/// The threads, SIMD level and progress callback of one call.
#[pyclass(frozen, module = "mixdist._core")]
pub struct Job {
    threads: usize,
    level: Level,
    progress: Option<Py<PyAny>>,
}

#[pymethods]
impl Job {
    #[new]
    fn new(threads: usize, simd: Option<&str>, progress: Option<Py<PyAny>>) -> PyResult<Self> {
        let levels = crate::simd_levels();
        let wanted = |(name, _): &&(&str, Level)| simd.is_none_or(|simd| simd == *name);
        let Some(&(_, level)) = levels.iter().find(wanted) else {
            return super::unknown("SIMD level on this machine:", simd.unwrap_or_default());
        };
        Ok(Self { threads, level, progress })
    }
}

/// Carries a Python exception past the core, which only learns that it is cancelled.
#[derive(Default)]
pub struct Raised(OnceLock<PyErr>);

impl Raised {
    /// Runs Python code from within the core.
    pub fn catch<T>(&self, call: impl FnOnce(Python) -> PyResult<T>) -> Result<T> {
        Python::attach(call).map_err(|error| {
            self.0.get_or_init(|| error);
            crate::Error::Cancelled
        })
    }
}

impl Job {
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Runtime) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.run_with(py, |runtime, _| work(runtime))
    }

    /// For work that writes to a NumPy array.
    pub fn fill<T: Element>(
        &self,
        py: Python,
        out: &mut PyReadwriteArray2<T>,
        work: impl FnOnce(ArrayViewMut2<T>, &Runtime) -> Result<()> + Send,
    ) -> PyResult<()> {
        let out = out.as_array_mut();
        self.run(py, |runtime| work(out, runtime))
    }

    /// For work that calls back into Python.
    pub fn run_with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Runtime, &Raised) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (mut work, mut result) = (Some(work), None);
        self.detached(py, &mut |runtime, raised| {
            result = work.take().map(|work| work(runtime, raised)).transpose()?;
            Ok(())
        })?;
        Ok(result.expect("the work was done"))
    }

    /// Not generic, so that it is compiled once.
    fn detached(
        &self,
        py: Python,
        work: &mut (dyn FnMut(&Runtime, &Raised) -> Result<()> + Send),
    ) -> PyResult<()> {
        let raised = Raised::default();
        let watcher = |share: f64| {
            let watched = raised.catch(|py| {
                py.check_signals()?;
                self.progress.iter().try_for_each(|show| show.call1(py, (share,)).map(drop))
            });
            watched.is_ok()
        };
        let result = py.detach(|| {
            work(&Runtime::new(self.threads).with_level(self.level).with_watcher(&watcher), &raised)
        });
        raised.0.into_inner().map_or(Ok(()), Err)?;
        Ok(result?)
    }
}

#[pyfunction]
pub fn cores() -> usize {
    Runtime::default().threads()
}

#[pyfunction]
pub fn simd_levels() -> Vec<&'static str> {
    crate::simd_levels().into_iter().map(|(name, _)| name).collect()
}

#[pyfunction]
pub fn ensure_memory(size: f64, what: &str, remedy: &str) -> PyResult<()> {
    Ok(crate::memory::ensure(size, what, remedy)?)
}
