//! Column statistics and weights.

use ndarray::Array3;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3, PyReadonlyArray1};
use pyo3::prelude::*;

use super::job::Job;
use super::{Cells, slice, table, unknown};
use crate::table::{self as statistics, Clip, Observations, Sketch};
use crate::{Kind, Weighting, memory};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Observed<'py> {
    cells: PyReadonlyArray1<'py, f64>,
    counts: Option<PyReadonlyArray1<'py, f64>>,
    kind: Kind,
    clip_quantile: Option<f64>,
    #[pyo3(default)]
    far_tails_only: bool,
    span: Option<(f64, f64)>,
    unit: f64,
}

#[derive(IntoPyObject)]
pub struct Summary<'py> {
    low: f64,
    high: f64,
    range: f64,
    winsorised: bool,
    expected: f64,
    diversity: f64,
    typical: f64,
    knots: Bound<'py, PyArray1<f64>>,
    sketch: Bound<'py, PyArray2<f64>>,
}

#[pyfunction]
pub fn summarize<'py>(
    columns: &Bound<'py, PyAny>,
    bins: usize,
    job: &Job,
) -> PyResult<Vec<Summary<'py>>> {
    memory::probe_columns(columns.len()?)?;
    let (py, columns) = (columns.py(), columns.extract::<Vec<Observed>>()?);
    let mut slices = Vec::new();
    for column in &columns {
        slices.push(Observations {
            cells: column.cells.as_slice()?,
            counts: slice(&column.counts)?,
            kind: column.kind,
            clip: (column.clip_quantile).map(if column.far_tails_only {
                Clip::FarTails
            } else {
                Clip::Always
            }),
            span: column.span,
            unit: column.unit,
        });
    }
    let summaries = job.run(py, |runtime| statistics::summarize(&slices, bins, runtime))?;
    let summaries = summaries.into_iter().map(|found| Summary {
        low: found.low,
        high: found.high,
        range: found.range,
        winsorised: found.winsorised,
        expected: found.expected,
        diversity: found.diversity,
        typical: found.typical,
        knots: found.knots.into_pyarray(py),
        sketch: found.sketch.into_pyarray(py),
    });
    Ok(memory::collect(summaries)?)
}

/// The six fields of a group summary, each by group and column.
#[pyfunction]
pub fn summarize_groups<'py>(
    cells: Cells<'py>,
    kinds: Vec<Kind>,
    gap_costs: Vec<Option<f64>>,
    labels: PyReadonlyArray1<i64>,
    weights: Option<PyReadonlyArray1<f64>>,
    job: &Job,
) -> PyResult<Bound<'py, PyArray3<f64>>> {
    let (rows, labels, weights) = (table(&cells)?, labels.as_slice()?, slice(&weights)?);
    let found = job.run(cells.py(), |runtime| {
        statistics::summarize_weighted_groups(rows, &kinds, &gap_costs, labels, weights, runtime)
    })?;
    let shape = (6, found.first().map_or(0, Vec::len), found.len());
    let mut fields = Array3::from_shape_vec(shape, memory::zeroed(6 * shape.1 * shape.2)?)
        .expect("a value per place");
    for ((field, group, column), out) in fields.indexed_iter_mut() {
        let s = found[column][group];
        *out =
            [s.tightening, s.separation, s.value, s.overall_value, s.share, s.overall_share][field];
    }
    Ok(fields.into_pyarray(cells.py()))
}

/// Each sketch is a kind, values and their counts.
#[pyfunction]
pub fn drift(
    cells: Cells,
    sketches: Vec<(Kind, PyReadonlyArray1<f64>, PyReadonlyArray1<f64>)>,
    job: &Job,
) -> PyResult<Vec<f64>> {
    let (rows, mut slices) = (table(&cells)?, Vec::new());
    for (kind, values, counts) in &sketches {
        slices.push(Sketch { kind: *kind, values: values.as_slice()?, counts: counts.as_slice()? });
    }
    job.run(cells.py(), |runtime| statistics::drift(rows, &slices, runtime))
}

#[pyfunction]
pub fn association(cells: Cells, kinds: Vec<Kind>, job: &Job) -> PyResult<Vec<f64>> {
    let rows = table(&cells)?;
    job.run(cells.py(), |runtime| statistics::association(rows, &kinds, runtime))
}

/// `factors` are the weights of the scheme "given", or the emphasis of "balanced".
#[pyfunction]
pub fn weigh(
    scheme: &str,
    columns: Vec<(Kind, f64, f64)>,
    min_diversity: f64,
    factors: Option<Vec<f64>>,
) -> PyResult<Vec<f64>> {
    let weighting = match scheme {
        "equal" => Weighting::Equal,
        "type_balanced" => Weighting::TypeBalanced,
        "balanced" => Weighting::Balanced { min_diversity, emphasis: factors },
        "given" => Weighting::Given(factors.unwrap_or_default()),
        other => return unknown("weighting", other),
    };
    Ok(statistics::weigh(&weighting, &columns)?)
}

#[pyfunction]
pub fn filled_cells<'py>(cells: Cells<'py>) -> PyResult<Bound<'py, PyArray1<u32>>> {
    Ok(table(&cells)?.filled_cells()?.into_pyarray(cells.py()))
}
