//! What is concluded from neighbours: fills, votes and outlier scores.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use super::job::Job;
use super::metric::Metric;
use super::{Cells, table};
use crate::neighbors::{self, Detached};

type Marks<'py> = Option<PyReadonlyArray1<'py, bool>>;

fn marks<'a>(marks: &'a Marks) -> PyResult<Option<&'a [bool]>> {
    Ok(marks.as_ref().map(|marks| marks.as_slice()).transpose()?)
}

#[pyclass(frozen, module = "mixdist._core")]
struct Donors {
    cells: Py<PyArray2<f64>>,
    index: Arc<Detached>,
}

#[pymethods]
impl Donors {
    #[new]
    fn new(metric: &Metric, cells: Cells, eligible: Marks) -> PyResult<Self> {
        let donors = neighbors::Donors::new(&metric.0, table(&cells)?, marks(&eligible)?)?;
        Ok(Self { index: Detached::of(donors.0), cells: Bound::clone(&cells).unbind() })
    }

    fn fill<'py>(
        &self,
        rows: Cells<'py>,
        k: usize,
        job: &Job,
    ) -> PyResult<Vec<Bound<'py, PyArray1<f64>>>> {
        let (py, rows) = (rows.py(), table(&rows)?);
        let cells = self.cells.bind(py).readonly();
        let donors = neighbors::Donors(self.index.attach(table(&cells)?));
        let columns = job.run(py, |runtime| donors.fill(rows, k, runtime))?;
        Ok(columns.into_iter().map(|values| values.into_pyarray(py)).collect())
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Donors>()
}
