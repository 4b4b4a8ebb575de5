//! The extension module `mixdist._core`: conversions only.

mod cluster;
mod embedding;
mod hierarchy;
mod job;
mod levels;
mod matching;
mod metric;
mod neighbors;
mod predictors;
mod statistics;

use numpy::{
    Element, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2,
};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::{Error, Table};

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => PyValueError::new_err(message),
            Error::TooLarge { .. } => PyMemoryError::new_err(error.to_string()),
            Error::Cancelled => PyKeyboardInterrupt::new_err(()),
        }
    }
}

/// An encoded table, of shape (columns, rows).
type Cells<'py> = PyReadonlyArray2<'py, f64>;

fn table<'a>(cells: &'a Cells) -> PyResult<Table<'a>> {
    crate::memory::probe_columns(cells.as_array().nrows())?;
    Ok(Table::new(cells.as_array())?)
}

fn slice<'a, T: Element>(values: &'a Option<PyReadonlyArray1<T>>) -> PyResult<Option<&'a [T]>> {
    Ok(values.as_ref().map(|values| values.as_slice()).transpose()?)
}

fn unknown<T>(what: &str, name: &str) -> PyResult<T> {
    Err(PyValueError::new_err(format!("unknown {what} {name:?}")))
}

/// An output array of either float type.
#[derive(FromPyObject)]
enum Floats<'py> {
    Single(PyReadwriteArray2<'py, f32>),
    Double(PyReadwriteArray2<'py, f64>),
}

/// An array to be filled. NumPy allocates it, because its huge pages are much faster to touch.
fn output<'py, T: Element>(
    py: Python<'py>,
    shape: (usize, usize),
) -> PyResult<PyReadwriteArray2<'py, T>> {
    let bytes = shape.0 as f64 * shape.1 as f64 * size_of::<T>() as f64;
    let what = format!("a result of {} by {} values", shape.0, shape.1);
    crate::memory::ensure(bytes, &what, "ask for fewer rows or columns at a time")?;
    let empty = py.import("numpy")?.call_method1("empty", (shape, numpy::dtype::<T>(py)))?;
    Ok(empty.cast_into::<PyArray2<T>>()?.readwrite())
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        cluster::centroid::{
            fit_kamila, fit_kmeans, fit_kprototypes, predict_clusters, transform_clusters,
        },
        cluster::kmedoids::{fit_kmedoids, predict_medoids, transform_medoids},
        cluster::{medoids, silhouette},
        embedding::{Embedding, Projection},
        hierarchy::{cut_linkage, duplicate_groups, hdbscan, linkage},
        job::{Job, cores, ensure_memory, simd_levels},
        levels::{factorize, factorize_text, hash_text, parse_decimals},
        matching::{balance, pair_up},
        metric::Metric,
        neighbors::{BallTree, Searcher, merge_nearest, own_graph},
        predictors::{Inliers, SoftDonors, Voters, impute, learn_weights},
        statistics::{association, drift, filled_cells, summarize, summarize_groups, weigh},
    };

    #[pymodule_export]
    const MAX_BINS: usize = crate::embedding::MAX_BINS;
    #[pymodule_export]
    const MAX_ROWS: usize = crate::table::MAX_ROWS;
    #[pymodule_export]
    const TIE_MARGIN: f64 = crate::metric::TIE_MARGIN;
    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
