//! The clusterers and the silhouette.

pub mod centroid;
pub mod kmedoids;
mod model;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use super::job::Job;
use super::metric::Metric;
use super::{Cells, table};
use crate::cluster;

type Labels<'py> = Bound<'py, PyArray1<i64>>;
type Values<'py> = Bound<'py, PyArray1<f64>>;

/// A value, or the name of a rule that finds one.
#[derive(FromPyObject)]
pub enum OrRule<T> {
    Rule(PyBackedStr),
    Value(T),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings<Start> {
    n_clusters: usize,
    n_init: usize,
    max_iter: usize,
    #[pyo3(default)]
    tol: f64,
    init: OrRule<Vec<Start>>,
    seed: u64,
}

#[pyfunction]
pub fn silhouette<'py>(
    metric: &Metric,
    cells: Cells<'py>,
    labels: PyReadonlyArray1<i64>,
    job: &Job,
) -> PyResult<Values<'py>> {
    let (py, rows, labels) = (cells.py(), table(&cells)?, labels.as_slice()?);
    let found = job.run(py, |runtime| cluster::silhouette(&metric.0, rows, labels, runtime))?;
    Ok(found.widths.into_pyarray(py))
}

#[pyfunction]
pub fn medoids<'py>(
    metric: &Metric,
    cells: Cells<'py>,
    labels: PyReadonlyArray1<i64>,
    job: &Job,
) -> PyResult<Labels<'py>> {
    let (py, rows, labels) = (cells.py(), table(&cells)?, labels.as_slice()?);
    let found = job.run(py, |runtime| cluster::medoids_of(&metric.0, rows, labels, runtime))?;
    Ok(found.into_pyarray(py))
}
