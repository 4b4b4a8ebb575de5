//! Pairing two tables.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::job::Job;
use super::metric::Metric;
use super::{Cells, table, unknown};
use crate::matching::{self, Method, Rules};
use crate::memory;

/// Encoded rows, and which of them may be matched.
type Side<'py> = (Cells<'py>, PyReadonlyArray1<'py, bool>);
/// Left rows, right rows and distances.
type Pairs<'py> = (Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<f64>>);

impl<'py> FromPyObject<'_, 'py> for Rules {
    type Error = PyErr;

    fn extract(fields: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self {
            method: match fields.get_item("method")?.extract::<String>()?.as_str() {
                "optimal" => Method::Optimal,
                "greedy" => Method::Greedy,
                "replace" => Method::WithReplacement,
                other => return unknown("method", other),
            },
            ratio: fields.get_item("ratio")?.extract()?,
            caliper: fields.get_item("caliper")?.extract()?,
            seed: fields.get_item("seed")?.extract()?,
        })
    }
}

#[pyfunction]
pub fn pair_up<'py>(
    metric: &Metric,
    match_on: Vec<(usize, f64)>,
    left: Side<'py>,
    right: Side<'py>,
    rules: Rules,
    job: &Job,
) -> PyResult<Pairs<'py>> {
    let (py, metric) = (left.0.py(), metric.0.matching(&match_on)?);
    let left = (table(&left.0)?, Some(left.1.as_slice()?));
    let right = (table(&right.0)?, Some(right.1.as_slice()?));
    let pairs = job.run(py, |runtime| matching::pair_up(&metric, left, right, rules, runtime))?;
    Ok((
        memory::collect(pairs.iter().map(|pair| pair.left))?.into_pyarray(py),
        memory::collect(pairs.iter().map(|pair| pair.right))?.into_pyarray(py),
        memory::collect(pairs.iter().map(|pair| pair.distance))?.into_pyarray(py),
    ))
}
