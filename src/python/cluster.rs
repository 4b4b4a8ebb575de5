//! The clusterers and the silhouette. A model crosses the boundary as a dict of plain lists.

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use super::job::{Job, Raised};
use super::metric::Metric;
use super::{Cells, output, table, unknown};
use crate::cluster::{
    self, Axis, Bandwidth, CostFunction, Data, Gamma, Method, Mixture, Options, RadialDensity,
    Seeding,
};
use crate::{Result, Runtime};

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Model {
    /// Weight, levels, shift and scale.
    axes: Vec<(f64, usize, f64, f64)>,
    centres: Vec<f64>,
    numbering: Vec<usize>,
    gamma: f64,
    /// Log-probabilities, and the step and pieces of the density.
    mixture: Option<(Vec<f64>, f64, Vec<[f64; 2]>)>,
}

impl From<cluster::Model> for Model {
    fn from(model: cluster::Model) -> Self {
        Self {
            axes: model.axes.iter().map(|a| (a.weight, a.levels, a.shift, a.scale)).collect(),
            centres: model.centres,
            numbering: model.numbering,
            gamma: model.gamma,
            mixture: model.mixture.map(|m| (m.log_probabilities, m.density.step, m.density.pieces)),
        }
    }
}

impl From<Model> for cluster::Model {
    fn from(model: Model) -> Self {
        let axis = |(weight, levels, shift, scale)| Axis { weight, levels, shift, scale };
        let mixture = |(log_probabilities, step, pieces)| Mixture {
            log_probabilities,
            density: RadialDensity { step, pieces },
        };
        Self {
            axes: model.axes.into_iter().map(axis).collect(),
            centres: model.centres,
            numbering: model.numbering,
            gamma: model.gamma,
            mixture: model.mixture.map(mixture),
        }
    }
}

/// A value, or the name of a rule that finds one.
#[derive(FromPyObject)]
enum OrRule<T> {
    Rule(PyBackedStr),
    Value(T),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    n_clusters: usize,
    n_init: usize,
    max_iter: usize,
    tol: f64,
    init: OrRule<Vec<f64>>,
    seed: u64,
    /// Present for k-prototypes.
    #[pyo3(default)]
    gamma: Option<OrRule<f64>>,
    /// Present for KAMILA.
    #[pyo3(default)]
    smoothing: Option<f64>,
    /// Silverman's rule if absent.
    #[pyo3(default)]
    bandwidth: Option<f64>,
}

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

    fn method<'a>(
        &self,
        metric: Option<&'a crate::Metric>,
        cost: Option<CostFunction<'a>>,
    ) -> Method<'a> {
        let gamma = match &self.gamma {
            Some(OrRule::Value(gamma)) => Gamma::Given(*gamma),
            Some(OrRule::Rule(name)) if name == "modha-spangler" => Gamma::ModhaSpangler,
            _ => Gamma::Huang,
        };
        let bandwidth = self.bandwidth.map_or(Bandwidth::Silverman, Bandwidth::Given);
        match (metric, self.smoothing) {
            (None, _) => Method::Means(cost),
            (Some(metric), None) => Method::Prototypes(metric, gamma),
            (Some(metric), Some(smoothing)) => Method::Kamila { metric, smoothing, bandwidth },
        }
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

type Labels<'py> = Bound<'py, PyArray1<i64>>;
type Values<'py> = Bound<'py, PyArray1<f64>>;
/// The model, labels, centres, populations, cost and iterations.
type Fitted<'py> = (Model, Labels<'py>, Bound<'py, PyArray2<f64>>, Values<'py>, f64, usize);

#[pyfunction]
pub fn fit_clusters<'py>(
    cells: Cells<'py>,
    weights: Option<PyReadonlyArray1<f64>>,
    metric: Option<&Metric>,
    settings: Settings,
    cost: Option<Py<PyAny>>,
    job: &Job,
) -> PyResult<Fitted<'py>> {
    let (py, options) = (cells.py(), settings.options()?);
    let data = Data {
        cells: cells.as_array(),
        weights: weights.as_ref().map(|w| w.as_slice()).transpose()?,
    };
    let found = run_with_cost(py, job, cost, |cost, runtime| {
        let data = Data { cells: data.cells.view(), weights: data.weights };
        cluster::cluster(
            data,
            settings.method(metric.map(|metric| &metric.0), cost),
            &options,
            runtime,
        )
    })?;
    let (labels, centres) = (found.labels.into_pyarray(py), found.centres.into_pyarray(py));
    Ok((
        found.model.into(),
        labels,
        centres,
        found.populations.into_pyarray(py),
        found.cost,
        found.iterations,
    ))
}

#[pyfunction]
pub fn predict_clusters<'py>(
    model: Model,
    cells: Cells<'py>,
    cost: Option<Py<PyAny>>,
    job: &Job,
) -> PyResult<(Labels<'py>, Values<'py>)> {
    let (py, model, rows) = (cells.py(), cluster::Model::from(model), cells.as_array());
    let (labels, costs) =
        run_with_cost(py, job, cost, |cost, runtime| model.predict(rows, cost, runtime))?;
    Ok((labels.into_pyarray(py), costs.into_pyarray(py)))
}

#[pyfunction]
pub fn transform_clusters<'py>(
    model: Model,
    cells: Cells<'py>,
    cost: Option<Py<PyAny>>,
    job: &Job,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, model, rows) = (cells.py(), cluster::Model::from(model), cells.as_array());
    let mut out = output(py, (rows.ncols(), model.numbering.len()))?;
    let view = out.as_array_mut();
    run_with_cost(py, job, cost, |cost, runtime| model.transform(rows, cost, view, runtime))?;
    Ok((**out).clone())
}

/// The widths and the medoids.
#[pyfunction]
pub fn silhouette<'py>(
    metric: &Metric,
    cells: Cells<'py>,
    labels: PyReadonlyArray1<i64>,
    job: &Job,
) -> PyResult<(Values<'py>, Labels<'py>)> {
    let (py, rows, labels) = (cells.py(), table(&cells)?, labels.as_slice()?);
    let found = job.run(py, |runtime| cluster::silhouette(&metric.0, rows, labels, runtime))?;
    Ok((found.widths.into_pyarray(py), found.medoids.into_pyarray(py)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_clusters, module)?)?;
    module.add_function(wrap_pyfunction!(predict_clusters, module)?)?;
    module.add_function(wrap_pyfunction!(silhouette, module)?)?;
    module.add_function(wrap_pyfunction!(transform_clusters, module)?)
}
