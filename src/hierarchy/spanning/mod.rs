//! The exact minimum spanning forest, under the distance or under mutual reachability.
//!
//! The mutual reachability of two rows is the greatest of their distance and their two core
//! distances (Campello, Moulavi and Sander 2013).

mod boruvka;
mod neighborhoods;

use self::neighborhoods::Neighborhoods;
use super::dendrogram::Edge;
use super::distinct::DistinctRows;
use crate::neighbors::Index;
use crate::{Metric, Result, Runtime, Table, memory};

/// Which edges there are, and what they weigh.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// A row's core distance is the least that takes in this many rows, itself included.
    pub min_samples: usize,
    /// Rows further apart have no edge. Nor have rows with nothing in common.
    pub radius: f64,
}

pub struct Forest {
    /// Between observations. Of a row's edges of equal height, that to its nearer neighbour comes
    /// first.
    pub edges: Vec<Edge>,
    /// By point; infinite where too few rows are within reach.
    pub cores: Vec<f64>,
}

/// Refuses a table whose forest could not be worked out in the memory that is left.
pub fn ensure_room(table: Table) -> Result<()> {
    // Two copies of the cells and their codes, then neighbours, components and edges.
    let per_row = 20.0 * table.columns() as f64 + 300.0;
    let what = format!("the spanning tree of {} rows", table.rows());
    memory::ensure(per_row * table.rows() as f64, &what, "work on a sample of the rows")
}

pub fn forest(
    metric: &Metric,
    distinct: &DistinctRows,
    reach: Reach,
    runtime: &Runtime,
) -> Result<Forest> {
    let index = Index::new(metric, distinct.table())?;
    index.build(runtime)?;
    runtime.expect(distinct.len() * (1 + boruvka::STEPS_PER_POINT));
    let mut neighborhoods = Neighborhoods::new(&index, distinct, reach, runtime)?;
    let between_points = boruvka::span(&index, &mut neighborhoods, reach.radius, runtime)?;
    let cores = neighborhoods.into_cores_by_point()?;
    drop(index);

    let first_observation = |point: u32| distinct.observations(point).start;
    let mut edges = memory::with_capacity(distinct.rows.len())?;
    if distinct.len() < distinct.rows.len() {
        // A copy hangs on the first of its kind, unless another row is nearer than that.
        let mut lightest = memory::filled((f64::INFINITY, 0), distinct.len())?;
        for &Edge { a, b, height } in &between_points {
            for (point, other) in [(a, b), (b, a)] {
                if height < lightest[point as usize].0 {
                    lightest[point as usize] = (height, other);
                }
            }
        }
        for ((point, lightest), core) in (0..).zip(lightest).zip(&cores) {
            let own = distinct.distance_of_copies(metric, point);
            let alike = own <= reach.radius && own.max(*core) <= lightest.0;
            let (height, anchor) = if alike { (own.max(*core), point) } else { lightest };
            if height.is_finite() {
                let copies = distinct.observations(point).skip(1);
                edges.extend(copies.map(|b| Edge { a: first_observation(anchor), b, height }));
            }
        }
    }
    let between_observations =
        |edge: &Edge| Edge { a: first_observation(edge.a), b: first_observation(edge.b), ..*edge };
    edges.extend(between_points.iter().map(between_observations));
    Ok(Forest { edges, cores })
}
