//! The feature map and its projections.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::job::Job;
use super::metric::Metric;
use super::{Cells, Floats, table};
use crate::{Real, Result, embedding, memory};

#[pyclass(frozen, module = "mixdist._core")]
pub struct Embedding(embedding::Embedding);

#[pymethods]
impl Embedding {
    #[new]
    fn new(
        metric: &Metric,
        knots: Vec<PyReadonlyArray1<f64>>,
        fills: Vec<f64>,
        bins: usize,
    ) -> PyResult<Self> {
        let knots = knots
            .iter()
            .map(|knots| knots.as_slice())
            .collect::<std::result::Result<Vec<_>, _>>()?;
        Ok(Self(embedding::Embedding::new(&metric.0, &knots, &fills, bins)?))
    }

    fn width(&self) -> usize {
        self.0.width()
    }

    /// Each column that has features, with the number of its thresholds.
    fn layout(&self) -> Vec<(usize, usize)> {
        self.0.layout().map(|(column, thresholds)| (column, thresholds.len())).collect()
    }

    fn thresholds<'py>(
        &self,
        py: Python<'py>,
        column: usize,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let found = self.0.layout().find(|block| block.0 == column).unwrap_or_default();
        Ok(memory::collect(found.1.iter().copied())?.into_pyarray(py))
    }

    fn apply(&self, cells: Cells, out: Floats, job: &Job) -> PyResult<()> {
        let (py, rows) = (cells.py(), table(&cells)?);
        match out {
            Floats::Single(mut out) => {
                job.fill(py, &mut out, |out, runtime| self.0.features_into(rows, out, runtime))
            }
            Floats::Double(mut out) => {
                job.fill(py, &mut out, |out, runtime| self.0.features_into(rows, out, runtime))
            }
        }
    }

    fn variance(&self, cells: Cells, job: &Job) -> PyResult<f64> {
        let rows = table(&cells)?;
        job.run(cells.py(), |runtime| self.0.variance(rows, runtime))
    }

    /// The covariance matrix, or its product with `axes`.
    fn covariance<'py>(
        &self,
        cells: Cells<'py>,
        axes: Option<PyReadonlyArray2<f64>>,
        job: &Job,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (rows, axes) = (table(&cells)?, axes.as_ref().map(|axes| axes.as_array()));
        let found = job.run(cells.py(), |runtime| match axes {
            Some(axes) => self.0.covariance_times(rows, axes, runtime),
            None => self.0.covariance(rows, runtime),
        })?;
        Ok(found.into_pyarray(cells.py()))
    }
}

/// Axes to project onto, or a number of random ones and their seed.
#[derive(FromPyObject)]
enum Axes<'py> {
    Given(PyReadonlyArray2<'py, f64>),
    Random(usize, u64),
}

impl Axes<'_> {
    fn project<T: Real>(&self, embedding: &Embedding) -> Result<embedding::Projection<T>> {
        match self {
            Axes::Given(axes) => embedding::Projection::onto(&embedding.0, axes.as_array()),
            Axes::Random(components, seed) => {
                embedding::Projection::random(&embedding.0, *components, *seed)
            }
        }
    }
}

enum Precision {
    Single(embedding::Projection<f32>),
    Double(embedding::Projection<f64>),
}

#[pyclass(frozen, module = "mixdist._core")]
pub struct Projection(Precision);

#[pymethods]
impl Projection {
    #[new]
    fn new(embedding: &Embedding, axes: Axes, double: bool) -> PyResult<Self> {
        Ok(Self(match double {
            true => Precision::Double(axes.project(embedding)?),
            false => Precision::Single(axes.project(embedding)?),
        }))
    }

    fn apply(&self, cells: Cells, out: Floats, job: &Job) -> PyResult<()> {
        let (py, rows) = (cells.py(), table(&cells)?);
        match (&self.0, out) {
            (Precision::Single(map), Floats::Single(mut out)) => {
                job.fill(py, &mut out, |out, runtime| map.apply_into(rows, out, runtime))
            }
            (Precision::Double(map), Floats::Double(mut out)) => {
                job.fill(py, &mut out, |out, runtime| map.apply_into(rows, out, runtime))
            }
            _ => Err(PyTypeError::new_err("the output has another precision than the projection")),
        }
    }
}
