//! The first merges, nearest pair first, with no matrix.
//!
//! Every cluster waits in a queue under a lower bound on the distance to its nearest neighbour.
//! The first in line measures its candidates until it either has the nearest pair of all or must
//! wait again. When its candidates run out, it scans all clusters for new ones, together with
//! others that are about to.

use super::candidates::{Candidates, Uniter, at_most};
use super::clusters::Clusters;
use super::queue::Queue;
use super::totals::{Adder, Points};
use super::{matrix, scan};
use crate::{Result, Runtime, Table, memory};

/// About the most that lists and queue take.
pub const BYTES_PER_POINT: f64 = 1800.0;
/// These merges take a few times as long as filling the matrix.
const STEPS_PER_MERGE: usize = 4 * matrix::STEPS_PER_POINT;
/// A scan is for one in so many points: enough for all threads, yet few that could have waited.
const SCANS_PER_PASS: usize = 32;

/// Merges until `few` clusters are left. `table` holds the points.
pub fn merge_down_to(
    few: usize,
    clusters: &mut Clusters,
    points: &Points,
    table: Table,
    runtime: &Runtime,
) -> Result<()> {
    let mut lists = scan::first_lists(clusters, points.metric, table, runtime)?;
    let merges = clusters.count() - few;
    runtime.expect(merges * STEPS_PER_MERGE + points.len() * matrix::STEPS_PER_POINT);
    let mut queue = Queue::new(points.len())?;
    for (cluster, candidates) in (0..).zip(&lists) {
        queue.wait(cluster, candidates.bound(), clusters)?;
    }
    let (mut adder, mut uniter) = (Adder::new(points), Uniter::new(points.len())?);
    while clusters.count() > few
        && let Some(first) = queue.pop()
    {
        runtime.check()?;
        let nearest = lists[first as usize].nearest(first, clusters, &mut adder, runtime)?;
        let bound = nearest.map_or(lists[first as usize].floor, |(_, distance)| distance);
        if !at_most(bound, queue.least_bound()) {
            queue.wait(first, bound, clusters)?;
        } else if let Some((other, distance)) = nearest {
            let part = |at: u32| (std::mem::take(&mut lists[at as usize]), clusters.mass(at));
            let mut parts = [first, other].map(part);
            let union = clusters.merge(first, other, distance)?;
            if union == other {
                parts.reverse();
            }
            lists[union as usize] = uniter.unite(union, parts, distance, clusters)?;
            queue.dismiss(other);
            queue.wait(union, lists[union as usize].bound(), clusters)?;
            runtime.advance(STEPS_PER_MERGE);
        } else {
            let all = clusters.numbers()?;
            let due = due_for_a_scan(first, &all, &lists, clusters)?;
            for (&cluster, list) in
                due.iter().zip(scan::new_lists(&due, &all, clusters, points, runtime)?)
            {
                queue.wait(cluster, list.bound(), clusters)?;
                lists[cluster as usize] = list;
            }
        }
    }
    Ok(())
}

/// `first`, and the clusters with the lowest floors, as no list lasts beyond its floor. Ties go
/// as in the queue.
fn due_for_a_scan(
    first: u32,
    all: &[u32],
    lists: &[Candidates],
    clusters: &Clusters,
) -> Result<Vec<u32>> {
    let enough = lists.len().div_ceil(SCANS_PER_PASS).max(256);
    let points = |at: u32| clusters.points(at).len();
    let key = |&at: &u32| (at != first, lists[at as usize].floor.to_bits(), points(at), at);
    let mut due = memory::collect(all.iter().map(key))?;
    if enough < due.len() {
        due.select_nth_unstable(enough);
        due.truncate(enough);
    }
    due.sort_unstable();
    let mut taken = 0;
    let within_budget = due.into_iter().take_while(|&(_, _, points, _)| {
        taken += points;
        taken - points < enough
    });
    memory::collect(within_budget.map(|(.., cluster)| cluster))
}
