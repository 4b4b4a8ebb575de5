//! Column statistics, weights and distances.

use ndarray::{Array3, ArrayViewMut2};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use super::job::Job;
use super::{Cells, Floats, table, unknown};
use crate::table::{self as statistics, Observations};
use crate::{Column, Kind, Missing, Real, Result, Runtime, Table, Weighting};

impl<'py> FromPyObject<'_, 'py> for Kind {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match &*name.extract::<PyBackedStr>()? {
            "numeric" => Ok(Kind::Numeric),
            "ordinal" => Ok(Kind::Ordinal),
            "nominal" => Ok(Kind::Nominal),
            "asymmetric" => Ok(Kind::Asymmetric),
            other => unknown("kind", other),
        }
    }
}

/// Low, high, spread, diversity, typical value and knots.
type SummaryTuple<'py> = (f64, f64, f64, f64, f64, Bound<'py, PyArray1<f64>>);
/// Cells, their counts, the kind and the clip quantile.
type ColumnTuple<'py> =
    (PyReadonlyArray1<'py, f64>, Option<PyReadonlyArray1<'py, f64>>, Kind, Option<f64>);

#[pyfunction]
pub fn summarize<'py>(
    py: Python<'py>,
    columns: Vec<ColumnTuple<'py>>,
    bins: usize,
    job: &Job,
) -> PyResult<Vec<SummaryTuple<'py>>> {
    let mut slices = Vec::new();
    for (cells, counts, kind, clip_quantile) in &columns {
        let counts = counts.as_ref().map(|counts| counts.as_slice()).transpose()?;
        slices.push(Observations {
            cells: cells.as_slice()?,
            counts,
            kind: *kind,
            clip_quantile: *clip_quantile,
        });
    }
    let summaries = job.run(py, |runtime| statistics::summarize(&slices, bins, runtime))?;
    let tuples = summaries
        .into_iter()
        .map(|s| (s.low, s.high, s.spread, s.diversity, s.typical, s.knots.into_pyarray(py)));
    Ok(tuples.collect())
}

/// The five fields of a group summary, each by group and column.
#[pyfunction]
pub fn summarize_groups<'py>(
    cells: Cells<'py>,
    kinds: Vec<Kind>,
    labels: PyReadonlyArray1<i64>,
    job: &Job,
) -> PyResult<Bound<'py, PyArray3<f64>>> {
    let (rows, labels) = (table(&cells)?, labels.as_slice()?);
    let found =
        job.run(cells.py(), |runtime| statistics::summarize_groups(rows, &kinds, labels, runtime))?;
    let shape = (5, found.first().map_or(0, Vec::len), found.len());
    let fields = Array3::from_shape_fn(shape, |(field, group, column)| {
        let s = found[column][group];
        [s.tightening, s.value, s.overall_value, s.share, s.overall_share][field]
    });
    Ok(fields.into_pyarray(cells.py()))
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
    Ok(table(&cells)?.filled_cells().into_pyarray(cells.py()))
}

#[pyclass(frozen, module = "mixdist._core")]
pub struct Metric(pub crate::Metric);

#[pymethods]
impl Metric {
    /// Each column is its kind, weight, low end, range, levels and expected dissimilarity.
    #[new]
    fn new(columns: Vec<(Kind, f64, f64, f64, usize, f64)>, missing: &str) -> PyResult<Self> {
        let missing = match missing {
            "skip" => Missing::Skip,
            "expected" => Missing::Expected,
            other => return unknown("rule for missing cells", other),
        };
        let column = |(kind, weight, low, range, levels, expected)| Column {
            kind,
            weight,
            low,
            range,
            levels,
            expected,
        };
        Ok(Self(crate::Metric::new(columns.into_iter().map(column).collect(), missing)?))
    }

    /// Without `reference`, `out` is the condensed matrix as one row.
    fn pairwise(
        &self,
        queries: Cells,
        reference: Option<Cells>,
        out: Floats,
        job: &Job,
    ) -> PyResult<()> {
        let tables = (table(&queries)?, reference.as_ref().map(table).transpose()?);
        match out {
            Floats::Single(mut out) => {
                job.fill(queries.py(), &mut out, |out, runtime| self.write(tables, out, runtime))
            }
            Floats::Double(mut out) => {
                job.fill(queries.py(), &mut out, |out, runtime| self.write(tables, out, runtime))
            }
        }
    }

    fn parts<'py>(&self, a: Cells<'py>, b: Cells<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (py, a, b) = (a.py(), table(&a)?, table(&b)?);
        Ok(py.detach(|| self.0.parts(a, b))?.into_pyarray(py))
    }
}

impl Metric {
    fn write<T: Real>(
        &self,
        (queries, reference): (Table, Option<Table>),
        out: ArrayViewMut2<T>,
        runtime: &Runtime,
    ) -> Result<()> {
        match reference {
            Some(reference) => crate::pairwise(&self.0, queries, reference, out, runtime),
            None => {
                crate::condensed(&self.0, queries, out.into_slice().unwrap_or_default(), runtime)
            }
        }
    }
}
