//! Pairing two tables.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::job::Job;
use super::metric::Metric;
use super::{Cells, table, unknown};
use crate::matching::{self, Feature, Method, Rules};
use crate::{Table, memory};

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

/// `propensity` is the caliper on the logit, in standard deviations. Without one there is no score.
#[pyfunction]
pub fn pair_up<'py>(
    metric: &Metric,
    mut match_on: Vec<(usize, f64)>,
    sides: [Side<'py>; 2],
    propensity: Option<f64>,
    rules: Rules,
    job: &Job,
) -> PyResult<Pairs<'py>> {
    let (py, tables) = (sides[0].0.py(), [table(&sides[0].0)?, table(&sides[1].0)?]);
    let marks = [Some(sides[0].1.as_slice()?), Some(sides[1].1.as_slice()?)];
    let pairs = job.run(py, |runtime| {
        let (mut metric, mut tables) = (&metric.0, tables);
        let scored;
        if let Some(caliper) = propensity.filter(|_| tables.iter().all(|table| table.rows() > 0)) {
            scored = matching::with_propensity(metric, tables, runtime)?;
            let width = caliper * scored.deviation;
            match_on.extend(width.is_finite().then_some((tables[0].columns(), width)));
            (metric, tables) = (&scored.metric, scored.cells.each_ref().map(Table::of));
        }
        let (left, right) = ((tables[0], marks[0]), (tables[1], marks[1]));
        matching::pair_up(&metric.matching(&match_on)?, left, right, rules, runtime)
    })?;
    Ok((
        memory::collect(pairs.iter().map(|pair| pair.left))?.into_pyarray(py),
        memory::collect(pairs.iter().map(|pair| pair.right))?.into_pyarray(py),
        memory::collect(pairs.iter().map(|pair| pair.distance))?.into_pyarray(py),
    ))
}

/// The columns that tell the tables apart, and a row of seven numbers for each line: its column,
/// its level (−1 for values and −2 for gaps), and its figures.
#[pyfunction]
pub fn balance<'py>(
    metric: &Metric,
    cells: [Cells<'py>; 2],
    pairs: [PyReadonlyArray1<'py, u32>; 2],
    job: &Job,
) -> PyResult<(Vec<usize>, Bound<'py, PyArray1<f64>>)> {
    let (py, tables) = (cells[0].py(), [table(&cells[0])?, table(&cells[1])?]);
    let pairs = [pairs[0].as_slice()?, pairs[1].as_slice()?];
    let found =
        job.run(py, |runtime| matching::balance(metric.0.columns(), tables, pairs, runtime))?;
    let lines = found.iter().enumerate().flat_map(|(column, balance)| {
        balance.lines.iter().flat_map(move |line| {
            let level = match line.feature {
                Feature::Level(code) => code as f64,
                Feature::Value => -1.0,
                Feature::Gap => -2.0,
            };
            let [left, right] = line.means;
            [column as f64, level, line.before, line.after, left, right, line.variance_ratio]
        })
    });
    let apart = (0..found.len()).filter(|&column| found[column].tells_apart).collect();
    Ok((apart, memory::collect(lines)?.into_pyarray(py)))
}
