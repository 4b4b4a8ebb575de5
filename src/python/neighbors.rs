//! The two indexes.

use std::sync::Arc;

use ndarray::ArrayViewMut2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::job::Job;
use super::metric::Metric;
use super::{Cells, output, slice, table};
use crate::neighbors::{self, Detached, Index, Neighbors, Queries, Ragged, Work};
use crate::{Result, Runtime};

/// Distances, indices, and the counts of nodes, leaves and exact distances.
type Nearest<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray2<i64>>, (usize, usize, usize));
/// Offsets, distances and indices.
pub type Within<'py> =
    (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<i64>>);

fn nearest<'py>(
    py: Python<'py>,
    shape: (usize, usize),
    job: &Job,
    find: impl FnOnce(ArrayViewMut2<f64>, ArrayViewMut2<i64>, &Runtime) -> Result<Work> + Send,
) -> PyResult<Nearest<'py>> {
    Neighbors::ensure_room(shape)?;
    let (mut distances, mut indices) = (output(py, shape)?, output(py, shape)?);
    let views = (distances.as_array_mut(), indices.as_array_mut());
    let work = job.run(py, |runtime| find(views.0, views.1, runtime))?;
    Ok(((**distances).clone(), (**indices).clone(), (work.nodes, work.leaves, work.distances)))
}

pub fn within(py: Python<'_>, Ragged { offsets, distances, indices }: Ragged) -> Within<'_> {
    (offsets.into_pyarray(py), distances.into_pyarray(py), indices.into_pyarray(py))
}

/// An index, and the array that it borrows.
#[pyclass(frozen, module = "mixdist._core")]
pub struct Searcher {
    reference: Py<PyArray2<f64>>,
    index: Arc<Detached>,
}

impl Searcher {
    /// Calls `work` with the index.
    pub fn with_index<T>(
        &self,
        py: Python,
        work: impl FnOnce(Index) -> PyResult<T>,
    ) -> PyResult<T> {
        work(self.index.attach(table(&self.reference.bind(py).readonly())?))
    }
}

/// Without `given` rows, the index's own.
fn queries<'a>(given: &'a Option<Cells>, index: &Index<'a>) -> PyResult<Queries<'a>> {
    given.as_ref().map_or(Ok(Queries::own(index.reference())), |rows| table(rows).map(Queries::new))
}

fn filtered<'a>(
    index: Index<'a>,
    marks: &'a Option<PyReadonlyArray1<bool>>,
) -> PyResult<Index<'a>> {
    Ok(match slice(marks)? {
        Some(marks) => index.filtered(marks)?,
        None => index,
    })
}

#[pymethods]
impl Searcher {
    #[new]
    fn new(
        metric: &Metric,
        reference: Cells,
        eligible: Option<PyReadonlyArray1<bool>>,
        match_on: Vec<(usize, f64)>,
    ) -> PyResult<Self> {
        let eligible = slice(&eligible)?;
        let index = Index::among(&metric.0.matching(&match_on)?, table(&reference)?, eligible)?;
        Ok(Self { index: index.owned, reference: Bound::clone(&reference).unbind() })
    }

    fn build(&self, py: Python, job: &Job) -> PyResult<()> {
        self.with_index(py, |index| job.run(py, |runtime| index.build(runtime)))
    }

    /// Without `rows`, the queries are the searched rows, each without itself.
    #[pyo3(signature = (rows, k, job, ceilings=None, marks=None))]
    fn nearest<'py>(
        &self,
        py: Python<'py>,
        rows: Option<Cells>,
        k: usize,
        job: &Job,
        ceilings: Option<PyReadonlyArray1<f64>>,
        marks: Option<PyReadonlyArray1<bool>>,
    ) -> PyResult<Nearest<'py>> {
        let ceilings = slice(&ceilings)?;
        self.with_index(py, |index| {
            let index = filtered(index, &marks)?;
            let queries = queries(&rows, &index)?;
            nearest(py, (queries.table.rows(), k), job, |distances, indices, runtime| {
                index.nearest_into(queries, ceilings, distances, indices, runtime)
            })
        })
    }

    #[pyo3(signature = (rows, radius, job, marks=None))]
    fn within<'py>(
        &self,
        py: Python<'py>,
        rows: Option<Cells>,
        radius: f64,
        job: &Job,
        marks: Option<PyReadonlyArray1<bool>>,
    ) -> PyResult<Within<'py>> {
        self.with_index(py, |index| {
            let index = filtered(index, &marks)?;
            let queries = queries(&rows, &index)?;
            Ok(within(py, job.run(py, |runtime| index.within(queries, radius, runtime))?))
        })
    }
}

#[pyclass(frozen, module = "mixdist._core")]
pub struct BallTree(neighbors::BallTree);

#[pymethods]
impl BallTree {
    #[new]
    fn new(points: Cells, job: &Job) -> PyResult<Self> {
        let rows = table(&points)?;
        job.run(points.py(), |runtime| neighbors::BallTree::new(rows, runtime)).map(Self)
    }

    fn nearest<'py>(&self, points: Cells<'py>, k: usize, job: &Job) -> PyResult<Nearest<'py>> {
        let rows = table(&points)?;
        nearest(points.py(), (rows.rows(), k), job, |distances, indices, runtime| {
            self.0.nearest_into(rows, distances, indices, runtime)
        })
    }

    fn within<'py>(&self, points: Cells<'py>, radius: f64, job: &Job) -> PyResult<Within<'py>> {
        let (py, rows) = (points.py(), table(&points)?);
        Ok(within(py, job.run(py, |runtime| self.0.within(rows, radius, runtime))?))
    }

    /// The depth, size, centre and radius of each node.
    fn balls(&self, max_depth: usize) -> Vec<(usize, usize, Vec<f64>, f64)> {
        let balls = self.0.balls(max_depth).into_iter();
        balls.map(|ball| (ball.depth, ball.points, ball.centre, ball.radius)).collect()
    }
}

type Answer<'py> = (Cells<'py>, PyReadonlyArray2<'py, i64>);
type Merged<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray2<i64>>);

#[pyfunction]
pub fn merge_nearest<'py>(py: Python<'py>, a: Answer, b: Answer) -> PyResult<Merged<'py>> {
    let (a, b) = ((a.0.as_array(), a.1.as_array()), (b.0.as_array(), b.1.as_array()));
    let (distances, indices) = py.detach(|| neighbors::merge_nearest(a, b))?;
    Ok((distances.into_pyarray(py), indices.into_pyarray(py)))
}

#[pyfunction]
pub fn own_graph<'py>(
    offsets: PyReadonlyArray1<'py, i64>,
    distances: PyReadonlyArray1<f64>,
    indices: PyReadonlyArray1<i64>,
    symmetric: bool,
    job: &Job,
) -> PyResult<Within<'py>> {
    let py = offsets.py();
    let own = neighbors::OwnNeighbors {
        offsets: offsets.as_slice()?,
        distances: distances.as_slice()?,
        indices: indices.as_slice()?,
    };
    let graph = job.run(py, |runtime| own.graph(symmetric, runtime))?;
    Ok(within(py, graph))
}
