//! Fresh lists of candidates: from the tree at the start, and later by measuring every cluster.

use super::candidates::{Candidate, Candidates};
use super::clusters::Clusters;
use super::totals::{Lineup, PairTotals, Points, TARGETS_PER_CALL};
use crate::metric::NOTHING_IN_COMMON;
use crate::neighbors::Index;
use crate::runtime::chunks;
use crate::tree::{Collector, Hit, Nearest, Queries};
use crate::{Result, Runtime, memory};

/// The length of a point's first list.
const FIRST: usize = 20;
/// That of a later one, times the root of the cluster's points, as a large one is dear to scan for.
const LATER: f64 = 48.0;

/// A candidate whose distance from `owner` is known.
fn measured(owner: u32, cluster: u32, distance: f64, total: f64, clusters: &Clusters) -> Candidate {
    let summed = [owner, cluster].map(|at| clusters.points(at).len() as u32);
    Candidate { cluster, bound: distance, total, summed }
}

/// Each point's nearest points. Copies can only put two points further apart.
pub fn first_lists(
    clusters: &Clusters,
    index: &Index,
    runtime: &Runtime,
) -> Result<Vec<Candidates>> {
    let criterion = clusters.criterion;
    let start = |point| {
        let mut nearest = Nearest::new(FIRST);
        nearest.restart(point, NOTHING_IN_COMMON);
        nearest
    };
    let finish = |point, mut nearest: Nearest| {
        let (hits, own) = (nearest.sorted(), clusters.mass(point));
        let list = memory::collect(hits.iter().map(|hit| {
            let theirs = clusters.mass(hit.row);
            let total = criterion.add(0.0, hit.distance, own.rows * theirs.rows);
            measured(point, hit.row, criterion.distance(total, own, theirs), total, clusters)
        }))?;
        let floor = hits.get(FIRST - 1).map_or(NOTHING_IN_COMMON, |hit| hit.distance);
        Ok(Candidates { list, floor })
    };
    index.collect(Queries::own(index.reference()), start, finish, runtime)
}

/// A list for each cluster that is `due`, from among `all`.
pub fn new_lists(
    due: &[u32],
    all: &[u32],
    clusters: &Clusters,
    points: &Points,
    runtime: &Runtime,
) -> Result<impl Iterator<Item = Candidates> + use<>> {
    let sources = Lineup::new(points, due.iter().map(|&at| clusters.points(at)))?;
    let targets = Lineup::new(points, all.iter().map(|&at| clusters.points(at)))?;
    let masses = memory::collect(all.iter().map(|&at| clusters.mass(at)))?;
    let lists = runtime.map(sources.calls(points.metric)?, |call| {
        let mut lists: Vec<_> =
            due[call.clone()].iter().map(|&owner| NearestClusters::new(owner, clusters)).collect();
        let mut pair_totals = PairTotals::new(points)?;
        let mut distances = [0.0; TARGETS_PER_CALL];
        for span in chunks(all.len(), TARGETS_PER_CALL) {
            let numbers = &all[span.clone()];
            let large: Vec<_> = span
                .clone()
                .filter(|&at| pair_totals.is_large(targets.places(at..at + 1).len()))
                .collect();
            let totals =
                pair_totals.totals((&sources, call.clone()), (&targets, span.clone()), runtime)?;
            for (list, totals) in lists.iter_mut().zip(totals.chunks_exact(span.len())) {
                let own = clusters.mass(list.owner);
                let theirs = totals.iter().zip(&masses[span.clone()]);
                for (distance, (&total, &mass)) in distances.iter_mut().zip(theirs) {
                    *distance = clusters.criterion.distance(total, own, mass);
                }
                for &at in &large {
                    let distance = &mut distances[at - span.start];
                    list.keep(all[at], std::mem::replace(distance, f64::INFINITY));
                }
                for (&other, &distance) in numbers.iter().zip(&distances) {
                    list.offer(other, distance);
                }
            }
        }
        lists.into_iter().map(|list| list.finish(clusters)).collect::<Result<Vec<_>>>()
    })?;
    Ok(lists.into_iter().flatten())
}

/// The clusters nearest to one, and the large ones however far: their totals are free now, and
/// dear once they have absorbed a candidate.
///
/// A hit's row counts on from the owner's number. Otherwise, among ties, all would list the same few.
struct NearestClusters {
    owner: u32,
    room: usize,
    nearest: Nearest,
    large: Vec<Hit>,
}

impl NearestClusters {
    fn new(owner: u32, clusters: &Clusters) -> Self {
        let room = (LATER * (clusters.points(owner).len() as f64).sqrt()) as usize;
        Self { owner, room, nearest: Nearest::new(room), large: Vec::new() }
    }

    fn hit(&self, other: u32, distance: f64) -> Option<Hit> {
        Some(Hit { distance, row: other.wrapping_sub(self.owner).checked_sub(1)? })
    }

    fn keep(&mut self, other: u32, distance: f64) {
        self.large.extend(self.hit(other, distance));
    }

    #[inline(always)]
    fn offer(&mut self, other: u32, distance: f64) {
        if distance <= self.nearest.limit().distance
            && let Some(hit) = self.hit(other, distance)
        {
            self.nearest.offer(hit);
        }
    }

    fn finish(mut self, clusters: &Clusters) -> Result<Candidates> {
        let (owner, hits) = (self.owner, self.nearest.sorted());
        let list = memory::collect(hits.iter().chain(&self.large).map(|hit| {
            let other = owner.wrapping_add(hit.row + 1);
            let total =
                clusters.criterion.total(hit.distance, clusters.mass(owner), clusters.mass(other));
            measured(owner, other, hit.distance, total, clusters)
        }))?;
        let floor = hits.get(self.room - 1).map_or(f64::INFINITY, |hit| hit.distance);
        Ok(Candidates { list, floor })
    }
}
