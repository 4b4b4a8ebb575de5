//! What is concluded from neighbours: fills, votes and outlier scores.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use super::job::Job;
use super::metric::Metric;
use super::neighbors::{Searcher, Within, within};
use super::{Cells, slice, table, unknown};
use crate::neighbors::{self, Donors, Goal, Queries, Targets, Vote};

type Marks<'py> = Option<PyReadonlyArray1<'py, bool>>;

/// The searcher's metric must be one [for donors](Metric::for_donors).
#[pyfunction]
pub fn impute<'py>(
    donors: &Searcher,
    rows: Cells<'py>,
    k: usize,
    job: &Job,
) -> PyResult<Vec<Bound<'py, PyArray1<f64>>>> {
    let (py, rows) = (rows.py(), table(&rows)?);
    let columns = donors
        .with_index(py, |index| job.run(py, |runtime| Donors(index).fill(rows, k, runtime)))?;
    Ok(columns.into_iter().map(|values| values.into_pyarray(py)).collect())
}

#[pyclass(frozen, module = "mixdist._core")]
pub struct Voters(neighbors::Voters);

#[pymethods]
impl Voters {
    /// The targets are numbers if `classes` is None.
    #[new]
    fn new(
        metric: &Metric,
        cells: Cells,
        eligible: Marks,
        targets: Cells,
        classes: Option<usize>,
        exact_ties: bool,
        job: &Job,
    ) -> PyResult<Self> {
        let (rows, eligible, values) = (table(&cells)?, slice(&eligible)?, table(&targets)?);
        let targets =
            classes.map_or(Targets::Numbers(values), |count| Targets::Classes(values, count));
        let voters = job.run(cells.py(), |runtime| {
            neighbors::Voters::new(&metric.0, rows, eligible, targets, runtime)
        })?;
        Ok(Self(if exact_ties { voters.with_exact_ties() } else { voters }))
    }

    fn bandwidth(&self, cells: Cells, k: usize, job: &Job) -> PyResult<f64> {
        let rows = table(&cells)?;
        job.run(cells.py(), |runtime| self.0.bandwidth(rows, k, runtime))
    }

    fn poll<'py>(
        &self,
        question: Question<'py>,
        elects: bool,
        job: &Job,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (py, (queries, k, vote)) = (question.rows.py(), question.parts()?);
        let ask = if elects { neighbors::Voters::elect } else { neighbors::Voters::poll };
        Ok(job.run(py, |runtime| ask(&self.0, queries, k, vote, runtime))?.into_pyarray(py))
    }

    /// The neighbours, and their shares of the vote.
    fn explain<'py>(
        &self,
        question: Question<'py>,
        job: &Job,
    ) -> PyResult<(Within<'py>, Bound<'py, PyArray1<f64>>)> {
        let (py, (queries, k, vote)) = (question.rows.py(), question.parts()?);
        let (found, shares) = job.run(py, |runtime| self.0.explain(queries, k, vote, runtime))?;
        Ok((within(py, found), shares.into_pyarray(py)))
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Question<'py> {
    rows: Cells<'py>,
    /// Whether they are the fitted rows, each without itself.
    own: bool,
    k: usize,
    weights: String,
    bandwidth: Option<f64>,
}

impl Question<'_> {
    fn parts(&self) -> PyResult<(Queries<'_>, usize, Vote)> {
        let vote = match (self.weights.as_str(), self.bandwidth) {
            ("soft", Some(bandwidth)) => Vote::Soft(bandwidth),
            ("uniform", _) => Vote::Uniform,
            ("distance", _) => Vote::Distance,
            (other, _) => return unknown("vote", other),
        };
        Ok((Queries { table: table(&self.rows)?, own: self.own }, self.k, vote))
    }
}

/// `are_classes` has a mark for each output of `targets`.
#[pyfunction]
pub fn learn_weights(
    metric: &Metric,
    cells: Cells,
    targets: Cells,
    are_classes: Vec<bool>,
    job: &Job,
) -> PyResult<Vec<f64>> {
    let goal = |is_class| if is_class { Goal::Class } else { Goal::Number };
    let goals: Vec<Goal> = are_classes.into_iter().map(goal).collect();
    let (rows, targets) = (table(&cells)?, table(&targets)?);
    job.run(cells.py(), |runtime| {
        neighbors::learn_weights(&metric.0, rows, targets, &goals, runtime)
    })
}

#[pyclass(frozen, module = "mixdist._core")]
pub struct SoftDonors(neighbors::SoftDonors);

#[pymethods]
impl SoftDonors {
    #[new]
    fn new(metric: &Metric, cells: Cells, eligible: Marks, k: usize, job: &Job) -> PyResult<Self> {
        let (rows, eligible) = (table(&cells)?, slice(&eligible)?);
        job.run(cells.py(), |runtime| {
            neighbors::SoftDonors::new(&metric.0, rows, eligible, k, runtime)
        })
        .map(Self)
    }

    fn fill<'py>(
        &self,
        cells: Cells,
        rows: Cells<'py>,
        job: &Job,
    ) -> PyResult<Vec<Bound<'py, PyArray1<f64>>>> {
        let (py, known, rows) = (rows.py(), table(&cells)?, table(&rows)?);
        let columns = job.run(py, |runtime| self.0.fill(known, rows, runtime))?;
        Ok(columns.into_iter().map(|values| values.into_pyarray(py)).collect())
    }
}

#[pyclass(frozen, module = "mixdist._core")]
pub struct Inliers(neighbors::Inliers);

#[pymethods]
impl Inliers {
    #[new]
    fn new(metric: &Metric, cells: Cells, eligible: Marks, job: &Job) -> PyResult<Self> {
        let (rows, eligible) = (table(&cells)?, slice(&eligible)?);
        job.run(cells.py(), |runtime| neighbors::Inliers::new(&metric.0, rows, eligible, runtime))
            .map(Self)
    }

    fn mean_distances<'py>(
        &self,
        rows: Cells<'py>,
        k: usize,
        job: &Job,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, rows) = (rows.py(), table(&rows)?);
        Ok(job.run(py, |runtime| self.0.mean_distances(rows, k, runtime))?.into_pyarray(py))
    }

    fn parts<'py>(
        &self,
        rows: Cells<'py>,
        k: usize,
        job: &Job,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (py, rows) = (rows.py(), table(&rows)?);
        Ok(job.run(py, |runtime| self.0.parts(rows, k, runtime))?.into_pyarray(py))
    }
}
