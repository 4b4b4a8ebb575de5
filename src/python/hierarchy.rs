//! Linkage, HDBSCAN and groups of close rows.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use super::job::Job;
use super::metric::Metric;
use super::neighbors::Searcher;
use super::{Cells, slice, table, unknown};
use crate::hierarchy::{self, Hdbscan, Method, Selection};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

#[pyfunction]
pub fn linkage<'py>(
    metric: &Metric,
    cells: Cells<'py>,
    method: &str,
    job: &Job,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let method = match method {
        "ward" => Method::Ward,
        "average" => Method::Average,
        "complete" => Method::Complete,
        "single" => Method::Single,
        other => return unknown("linkage", other),
    };
    let (py, rows) = (cells.py(), table(&cells)?);
    let merges = job.run(py, |runtime| hierarchy::linkage(&metric.0, rows, method, runtime))?;
    Ok(merges.into_pyarray(py))
}

#[pyfunction]
pub fn cut_linkage<'py>(merges: Cells<'py>, n_clusters: usize) -> PyResult<Vector<'py, i64>> {
    let (py, merges) = (merges.py(), merges.as_array());
    Ok(py.detach(|| hierarchy::cut(merges, n_clusters))?.into_pyarray(py))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct DensitySettings {
    min_cluster_size: usize,
    min_samples: usize,
    selection: String,
    epsilon: f64,
    allow_single_cluster: bool,
}

/// Labels, probabilities and core distances by row; reaches by cluster; the rows' own order.
type Density<'py> =
    (Vector<'py, i64>, Vector<'py, f64>, Vector<'py, f64>, Vector<'py, f64>, Vector<'py, u32>);

#[pyfunction]
pub fn hdbscan<'py>(
    metric: &Metric,
    cells: Cells<'py>,
    eligible: Option<PyReadonlyArray1<bool>>,
    settings: DensitySettings,
    job: &Job,
) -> PyResult<Density<'py>> {
    let DensitySettings { min_cluster_size, min_samples, selection, epsilon, allow_single_cluster } =
        settings;
    let selection = match selection.as_str() {
        "eom" => Selection::ExcessOfMass,
        "leaf" => Selection::Leaf,
        other => return unknown("selection of clusters", other),
    };
    let model = Hdbscan { min_cluster_size, min_samples, selection, epsilon, allow_single_cluster };
    let (py, rows) = (cells.py(), table(&cells)?);
    let eligible = slice(&eligible)?;
    let found = job.run(py, |runtime| model.fit(&metric.0, rows, eligible, runtime))?;
    Ok((
        found.labels.into_pyarray(py),
        found.probabilities.into_pyarray(py),
        found.core_distances.into_pyarray(py),
        found.reaches.into_pyarray(py),
        found.order.into_pyarray(py),
    ))
}

#[pyfunction]
pub fn duplicate_groups<'py>(
    py: Python<'py>,
    searcher: &Searcher,
    radius: f64,
    job: &Job,
) -> PyResult<Vector<'py, i64>> {
    let groups = searcher.with_index(py, |index| {
        job.run(py, |runtime| hierarchy::groups_within(&index, radius, runtime))
    })?;
    Ok(groups.into_pyarray(py))
}
