//! What is concluded from neighbours: fills, votes and outlier scores.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use super::job::Job;
use super::metric::Metric;
use super::neighbors::Searcher;
use super::{Cells, slice, table};
use crate::neighbors::{self, Donors, Targets, Vote};

type Marks<'py> = Option<PyReadonlyArray1<'py, bool>>;

/// The searcher's metric must be one [for donors](Metric::for_donors).
#[pyfunction]
pub fn impute<'py>(
    donors: &Searcher,
    rows: Cells<'py>,
    k: usize,
    job: &Job,
) -> PyResult<Vec<Bound<'py, PyArray1<f64>>>> {
    let (py, rows) = (rows.py(), table(&rows)?);
    let columns = donors
        .with_index(py, |index| job.run(py, |runtime| Donors(index).fill(rows, k, runtime)))?;
    Ok(columns.into_iter().map(|values| values.into_pyarray(py)).collect())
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
        exact_ties: bool,
        job: &Job,
    ) -> PyResult<Self> {
        let (rows, eligible, values) = (table(&cells)?, slice(&eligible)?, table(&targets)?);
        let targets =
            classes.map_or(Targets::Numbers(values), |count| Targets::Classes(values, count));
        let voters = job.run(cells.py(), |runtime| {
            neighbors::Voters::new(&metric.0, rows, eligible, targets, runtime)
        })?;
        Ok(Self(if exact_ties { voters.with_exact_ties() } else { voters }))
    }

    fn poll<'py>(
        &self,
        rows: Cells<'py>,
        k: usize,
        by_distance: bool,
        elects: bool,
        job: &Job,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (py, rows) = (rows.py(), table(&rows)?);
        let vote = if by_distance { Vote::Distance } else { Vote::Uniform };
        let ask = if elects { neighbors::Voters::elect } else { neighbors::Voters::poll };
        Ok(job.run(py, |runtime| ask(&self.0, rows, k, vote, runtime))?.into_pyarray(py))
    }
}

#[pyclass(frozen, module = "mixdist._core")]
pub struct Inliers(neighbors::Inliers);

#[pymethods]
impl Inliers {
    #[new]
    fn new(metric: &Metric, cells: Cells, eligible: Marks, job: &Job) -> PyResult<Self> {
        let (rows, eligible) = (table(&cells)?, slice(&eligible)?);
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
