//! What is concluded from neighbours: fills, votes and outlier scores.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use super::job::Job;
use super::metric::Metric;
use super::{Cells, table};
use crate::neighbors::{self, Detached, Targets, Vote};

type Marks<'py> = Option<PyReadonlyArray1<'py, bool>>;

fn marks<'a>(marks: &'a Marks) -> PyResult<Option<&'a [bool]>> {
    Ok(marks.as_ref().map(|marks| marks.as_slice()).transpose()?)
}

#[pyclass(frozen, module = "mixdist._core")]
pub struct Donors {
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

#[pyclass(frozen, module = "mixdist._core")]
pub struct Voters(neighbors::Voters);

#[pymethods]
impl Voters {
    /// The targets are numbers if `classes` is None.
    #[new]
    fn new(
        metric: &Metric,
        cells: Cells,
        eligible: Marks,
        targets: Cells,
        classes: Option<usize>,
        job: &Job,
    ) -> PyResult<Self> {
        let (rows, eligible, values) = (table(&cells)?, marks(&eligible)?, table(&targets)?);
        let targets =
            classes.map_or(Targets::Numbers(values), |count| Targets::Classes(values, count));
        job.run(cells.py(), |runtime| {
            neighbors::Voters::new(&metric.0, rows, eligible, targets, runtime)
        })
        .map(Self)
    }

    fn poll<'py>(
        &self,
        rows: Cells<'py>,
        k: usize,
        by_distance: bool,
        job: &Job,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (py, rows) = (rows.py(), table(&rows)?);
        let vote = if by_distance { Vote::Distance } else { Vote::Uniform };
        Ok(job.run(py, |runtime| self.0.poll(rows, k, vote, runtime))?.into_pyarray(py))
    }
}

#[pyclass(frozen, module = "mixdist._core")]
pub struct Inliers(neighbors::Inliers);

#[pymethods]
impl Inliers {
    #[new]
    fn new(metric: &Metric, cells: Cells, eligible: Marks, job: &Job) -> PyResult<Self> {
        let (rows, eligible) = (table(&cells)?, marks(&eligible)?);
        job.run(cells.py(), |runtime| neighbors::Inliers::new(&metric.0, rows, eligible, runtime))
            .map(Self)
    }

    fn mean_distances<'py>(
        &self,
        rows: Cells<'py>,
        k: usize,
        job: &Job,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, rows) = (rows.py(), table(&rows)?);
        Ok(job.run(py, |runtime| self.0.mean_distances(rows, k, runtime))?.into_pyarray(py))
    }

    fn parts<'py>(
        &self,
        rows: Cells<'py>,
        k: usize,
        job: &Job,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (py, rows) = (rows.py(), table(&rows)?);
        Ok(job.run(py, |runtime| self.0.parts(rows, k, runtime))?.into_pyarray(py))
    }
}
