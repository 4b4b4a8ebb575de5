//! The fitted distance.

use ndarray::ArrayViewMut2;
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use super::job::Job;
use super::{Cells, Floats, table, unknown};
use crate::{Column, Kind, Missing, Real, Result, Runtime, Table};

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

impl<'py> FromPyObject<'_, 'py> for Column {
    type Error = PyErr;

    fn extract(fields: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self {
            kind: fields.get_item("kind")?.extract()?,
            weight: fields.get_item("weight")?.extract()?,
            low: fields.get_item("low")?.extract()?,
            range: fields.get_item("range")?.extract()?,
            levels: fields.get_item("levels")?.extract()?,
            expected: fields.get_item("expected")?.extract()?,
            median: fields.get_item("median")?.extract()?,
        })
    }
}

#[pyclass(frozen, module = "mixdist._core")]
pub struct Metric(pub crate::Metric);

#[pymethods]
impl Metric {
    #[new]
    fn new(
        columns: Vec<Column>,
        order: Vec<usize>,
        missing: &str,
        by_share: bool,
    ) -> PyResult<Self> {
        let missing = match missing {
            "skip" => Missing::Skip,
            "expected" => Missing::Expected,
            "match" => Missing::Match,
            other => return unknown("rule for missing cells", other),
        };
        let metric = crate::Metric::new(columns, missing)?.in_order(&order)?;
        Ok(Self(if by_share { metric.by_share() } else { metric }))
    }

    fn for_donors(&self) -> PyResult<Self> {
        crate::memory::probe_columns(self.0.columns().len())?;
        Ok(Self(self.0.for_donors()))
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
        let Some(reference) = reference else {
            let out = out.into_slice().unwrap_or_default();
            return crate::condensed_into(&self.0, queries, out, runtime);
        };
        crate::pairwise_into(&self.0, queries, reference, out, runtime)
    }
}
