//! Agglomerative clustering: merge the nearest two clusters until one is left.
//!
//! Single linkage is the spanning tree. Ward and average linkage search a tree of centroids
//! (`reciprocal`). Where that has no bound to go by, and for complete linkage, all pairs of rows are
//! measured: for short lists of candidates while the clusters are many (`nn_chain`), and for a
//! `matrix` once they are few.

mod candidates;
mod centroid_tree;
mod clusters;
mod criterion;
mod layout;
mod matrix;
mod members;
mod nearest;
mod nn_chain;
mod reciprocal;
mod scan;
mod totals;

use ndarray::Array2;

use self::clusters::Clusters;
use self::criterion::Criterion;
use self::totals::Points;
use super::dendrogram::{self, Edge};
use super::distinct::DistinctRows;
use super::spanning::{self, Reach};
use crate::error::require;
use crate::kernel::lanes::LANES;
use crate::neighbors::Index;
use crate::table::evenly;
use crate::tree::{BATCH, Nearest};
use crate::{Metric, Result, Runtime, Table, memory};

/// If a point's search meets a greater share of all points, measuring all pairs is faster.
const MOST_SEARCHED: f64 = 0.4;

/// The distance of two clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Ward's, with the square root of the rows' distance as the Euclidean one.
    Ward,
    /// The mean over their pairs of rows.
    Average,
    /// That of their farthest pair.
    Complete,
    /// That of their nearest pair.
    Single,
}

/// The exact dendrogram of the rows, as SciPy's linkage matrix: one line per merge, ascending,
/// with the two clusters, their distance and their joint size.
///
/// Two rows with no column in common count as 1 apart. Under [`Method::Single`] they are no link,
/// and parts that nothing links merge last, at 1 or more.
///
/// ```
/// use mixdist::hierarchy::{Method, linkage};
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let (cells, runtime) = (ndarray::array![[0.0, 1.0, 4.0]], Runtime::default());
/// let table = Table::new(cells.view())?;
/// let metric = Metric::fit(table, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
/// let merges = linkage(&metric, table, Method::Average, &runtime)?;
/// assert_eq!(merges, ndarray::array![[0.0, 1.0, 0.25, 2.0], [2.0, 3.0, 0.875, 3.0]]);
/// # Ok::<(), mixdist::Error>(())
/// ```
pub fn linkage(
    metric: &Metric,
    table: Table,
    method: Method,
    runtime: &Runtime,
) -> Result<Array2<f64>> {
    require!(table.rows() > 0, "a linkage needs at least one row");
    let (distinct, edges) = match method {
        Method::Ward => agglomerate(metric, table, Criterion::Ward, runtime)?,
        Method::Average => agglomerate(metric, table, Criterion::Average, runtime)?,
        Method::Complete => agglomerate(metric, table, Criterion::Complete, runtime)?,
        Method::Single => span(metric, table, runtime)?,
    };
    let mut edges = dendrogram::by_height(&edges)?;
    dendrogram::connect(&mut edges, table.rows())?;
    runtime.check()?;
    dendrogram::matrix(&dendrogram::merges(&edges)?, &distinct.rows)
}

fn span(metric: &Metric, table: Table, runtime: &Runtime) -> Result<(DistinctRows, Vec<Edge>)> {
    spanning::ensure_room(table)?;
    let distinct = DistinctRows::new(metric, table, None, |_| true, runtime)?;
    let reach = Reach { min_samples: 1, radius: f64::INFINITY };
    let edges = spanning::forest(metric, &distinct, reach, runtime)?.edges;
    Ok((distinct, edges))
}

fn agglomerate(
    metric: &Metric,
    table: Table,
    criterion: Criterion,
    runtime: &Runtime,
) -> Result<(DistinctRows, Vec<Edge>)> {
    // Copies can merge first if no other row is nearer. Only where a column counts for some pairs
    // and not for others could one be, and only if gaps keep the copies apart.
    let steady = metric.terms().iter().all(|term| term.rule.always_counts());
    let foldable = |apart: f64| apart == 0.0 || (steady && apart.is_finite());
    let distinct = DistinctRows::new(metric, table, None, foldable, runtime)?;

    let count = distinct.len();
    let points = Points::new(metric, &distinct, criterion)?;
    let mut clusters = Clusters::new(metric, &distinct, criterion)?;
    let index = Index::new(metric, distinct.table())?;
    let few = matrix::size_for(count, metric.terms().len());
    let has_bound = points.is_additive() && !matches!(criterion, Criterion::Complete);
    if count > few && has_bound && prunes_well(&index, runtime)? {
        reciprocal::merge_all(&mut clusters, &points, index, runtime)?;
    } else {
        let per_point = 12.0 * table.columns() as f64 + nn_chain::BYTES_PER_POINT;
        ensure_room(per_point * count as f64 + matrix::bytes(few), count)?;
        runtime.expect(count * matrix::STEPS_PER_POINT);
        if count > few {
            nn_chain::merge_down_to(few, &mut clusters, &points, index, runtime)?;
        }
        matrix::merge_all(&mut clusters, &points, runtime)?;
    }
    let edges = clusters.into_edges();
    Ok((distinct, edges))
}

/// Whether the searches of a few points pass over most of the others.
fn prunes_well(index: &Index, runtime: &Runtime) -> Result<bool> {
    let points = memory::collect(evenly(index.forest(runtime)?.order(), BATCH))?;
    let mut collectors: Vec<_> = points.iter().map(|_| Nearest::new(2)).collect();
    let work = index.search(index.reference(), &points, &mut collectors, runtime)?;
    let share = (work.leaves * LANES) as f64 / (points.len() * index.reference().rows()) as f64;
    Ok(share < MOST_SEARCHED)
}

fn ensure_room(bytes: f64, points: usize) -> Result<()> {
    let what = format!("the linkage of {points} distinct rows");
    memory::ensure(bytes + 100.0 * points as f64, &what, "work on a sample of the rows")
}
