//! K-means, k-prototypes and KAMILA.

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use super::{Labels, OrRule, Values};
use crate::cluster::{self, Bandwidth, CostFunction, Data, Gamma, Method, Model, Options, Seeding};
use crate::python::job::{Job, Raised};
use crate::python::metric::Metric;
use crate::python::{Cells, output, slice, unknown};
use crate::{Result, Runtime};

type Settings = super::Settings<f64>;

impl Settings {
    fn options(&self) -> PyResult<Options> {
        let seeding = match &self.init {
            OrRule::Value(centres) => Seeding::Given(centres.clone()),
            OrRule::Rule(name) => match &**name {
                "k-means++" => Seeding::KMeansPlusPlus,
                "farthest" => Seeding::Farthest,
                "uniform" => Seeding::Uniform,
                other => return unknown("init", other),
            },
        };
        Ok(Options {
            clusters: self.n_clusters,
            restarts: self.n_init,
            max_iterations: self.max_iter,
            tolerance: self.tol,
            seeding,
            seed: self.seed,
        })
    }
}

/// Runs `work` with the user's cost function, if there is one.
fn run_with_cost<T: Send>(
    py: Python,
    job: &Job,
    cost: Option<Py<PyAny>>,
    work: impl FnOnce(Option<CostFunction>, &Runtime) -> Result<T> + Send,
) -> PyResult<T> {
    job.run_with(py, |runtime, raised: &Raised| {
        let Some(cost) = &cost else { return work(None, runtime) };
        let call = |differences: Array2<f64>| {
            raised.catch(|py| {
                let costs = cost.bind(py).call1((differences.into_pyarray(py),))?;
                Ok(costs.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec())
            })
        };
        work(Some(&call), runtime)
    })
}

#[derive(IntoPyObject)]
pub struct Fitted<'py> {
    model: Model,
    labels: Labels<'py>,
    centres: Bound<'py, PyArray2<f64>>,
    populations: Values<'py>,
    cost: f64,
    n_iter: usize,
}

/// K-means without a `method`, by the user's `cost` if there is one.
fn fit<'py>(
    (cells, weights, settings): Task<'py>,
    method: Option<Method>,
    cost: Option<Py<PyAny>>,
    job: &Job,
) -> PyResult<Fitted<'py>> {
    let (py, options) = (cells.py(), settings.options()?);
    let data = Data { cells: cells.as_array(), weights: slice(&weights)? };
    let found = run_with_cost(py, job, cost, |cost, runtime| {
        cluster::cluster(data, method.unwrap_or(Method::Means(cost)), &options, runtime)
    })?;
    Ok(Fitted {
        model: found.model,
        labels: found.labels.into_pyarray(py),
        centres: found.centres.into_pyarray(py),
        populations: found.populations.into_pyarray(py),
        cost: found.cost,
        n_iter: found.iterations,
    })
}

/// The cells, the rows' weights and the settings.
type Task<'py> = (Cells<'py>, Option<PyReadonlyArray1<'py, f64>>, Settings);

#[pyfunction]
pub fn fit_kmeans<'py>(
    task: Task<'py>,
    cost: Option<Py<PyAny>>,
    job: &Job,
) -> PyResult<Fitted<'py>> {
    fit(task, None, cost, job)
}

#[pyfunction]
pub fn fit_kprototypes<'py>(
    task: Task<'py>,
    metric: &Metric,
    gamma: OrRule<f64>,
    job: &Job,
) -> PyResult<Fitted<'py>> {
    let gamma = match gamma {
        OrRule::Value(gamma) => Gamma::Given(gamma),
        OrRule::Rule(name) => match &*name {
            "auto" => Gamma::Huang,
            "modha-spangler" => Gamma::ModhaSpangler,
            other => return unknown("gamma", other),
        },
    };
    fit(task, Some(Method::Prototypes(&metric.0, gamma)), None, job)
}

/// Without a `bandwidth`, Silverman's rule gives one.
#[pyfunction]
pub fn fit_kamila<'py>(
    task: Task<'py>,
    metric: &Metric,
    smoothing: f64,
    bandwidth: Option<f64>,
    job: &Job,
) -> PyResult<Fitted<'py>> {
    let bandwidth = bandwidth.map_or(Bandwidth::Silverman, Bandwidth::Given);
    fit(task, Some(Method::Kamila { metric: &metric.0, smoothing, bandwidth }), None, job)
}

#[pyfunction]
pub fn predict_clusters<'py>(
    model: Model,
    cells: Cells<'py>,
    cost: Option<Py<PyAny>>,
    job: &Job,
) -> PyResult<(Labels<'py>, Values<'py>)> {
    let (py, rows) = (cells.py(), cells.as_array());
    let found = run_with_cost(py, job, cost, |cost, runtime| model.predict(rows, cost, runtime))?;
    Ok((found.labels.into_pyarray(py), found.costs.into_pyarray(py)))
}

#[pyfunction]
pub fn transform_clusters<'py>(
    model: Model,
    cells: Cells<'py>,
    cost: Option<Py<PyAny>>,
    job: &Job,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, rows) = (cells.py(), cells.as_array());
    let mut out = output(py, (rows.ncols(), model.centres().numbering.len()))?;
    let values = out.as_slice_mut()?;
    run_with_cost(py, job, cost, |cost, runtime| {
        model.transform_into(rows, cost, values, runtime)
    })?;
    Ok((**out).clone())
}
