//! K-medoids.

use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use super::{Labels, OrRule, Values};
use crate::cluster::{MedoidOptions, MedoidSeeding, Medoids, k_medoids};
use crate::memory;
use crate::python::job::Job;
use crate::python::metric::Metric;
use crate::python::{Cells, output, slice, table, unknown};

type Settings = super::Settings<u32>;

impl Settings {
    fn options(self) -> PyResult<MedoidOptions> {
        let seeding = match self.init {
            OrRule::Value(rows) => MedoidSeeding::Given(rows),
            OrRule::Rule(name) => match &*name {
                "k-means++" => MedoidSeeding::KMeansPlusPlus,
                "random" => MedoidSeeding::Random,
                other => return unknown("init", other),
            },
        };
        Ok(MedoidOptions {
            clusters: self.n_clusters,
            restarts: self.n_init,
            max_iterations: self.max_iter,
            seeding,
            seed: self.seed,
        })
    }
}

#[derive(IntoPyObject)]
pub struct Fitted<'py> {
    medoids: Labels<'py>,
    labels: Labels<'py>,
    populations: Values<'py>,
    cost: f64,
    n_iter: usize,
}

#[pyfunction]
pub fn fit_kmedoids<'py>(
    cells: Cells<'py>,
    weights: Option<PyReadonlyArray1<f64>>,
    settings: Settings,
    metric: &Metric,
    job: &Job,
) -> PyResult<Fitted<'py>> {
    let (py, rows, options) = (cells.py(), table(&cells)?, settings.options()?);
    let weights = slice(&weights)?;
    let found = job.run(py, |runtime| k_medoids(&metric.0, rows, weights, &options, runtime))?;
    Ok(Fitted {
        medoids: memory::collect(found.medoids.into_iter().map(i64::from))?.into_pyarray(py),
        labels: found.labels.into_pyarray(py),
        populations: found.populations.into_pyarray(py),
        cost: found.cost,
        n_iter: found.iterations,
    })
}

#[pyfunction]
pub fn predict_medoids<'py>(
    metric: &Metric,
    centres: Cells,
    cells: Cells<'py>,
    job: &Job,
) -> PyResult<(Labels<'py>, Values<'py>)> {
    let (py, rows) = (cells.py(), table(&cells)?);
    let medoids = Medoids::new(&metric.0, table(&centres)?)?;
    let found = job.run(py, |runtime| medoids.predict(rows, runtime))?;
    Ok((found.labels.into_pyarray(py), found.costs.into_pyarray(py)))
}

#[pyfunction]
pub fn transform_medoids<'py>(
    metric: &Metric,
    centres: Cells,
    cells: Cells<'py>,
    job: &Job,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, rows, centres) = (cells.py(), table(&cells)?, table(&centres)?);
    let medoids = Medoids::new(&metric.0, centres)?;
    let mut out = output(py, (rows.rows(), centres.rows()))?;
    job.fill(py, &mut out, |out, runtime| medoids.transform_into(rows, out, runtime))?;
    Ok((**out).clone())
}
