//! The search for some clusters' nearest neighbours.

use super::candidates::at_most;
use super::centroid_tree::{CentroidTree, Query};
use super::layout::Description;
use super::reciprocal::Agglomeration;
use crate::kernel::centroids::Centroid;
use crate::table::hashed;
use crate::{Result, Runtime, memory};

/// So many candidates are put off at most.
const MOST_DEFERRED: usize = 256;

#[derive(Clone, Copy)]
pub struct Neighbor {
    pub of: u32,
    pub cluster: u32,
    pub distance: f64,
}

struct Search<'a> {
    state: &'a Agglomeration<'a>,
    description: Description,
    best: Neighbor,
    tie: u64,
    limit: f32,
    least_bound: f32,
    /// Bounds as bits, and their clusters.
    deferred: Vec<(u32, u32)>,
}

/// Of up to a batch of clusters, best if they are alike.
pub fn neighbors(
    clusters: &[u32],
    state: &Agglomeration,
    tree: &CentroidTree,
    runtime: &Runtime,
) -> Result<Vec<Neighbor>> {
    memory::probe(clusters.len() * state.layout.empty.len() * 64)?;
    let start = |&of: &u32| {
        let mut description = Description::default();
        state.describe(of, &mut description);
        let best = Neighbor { of, cluster: of, distance: f64::INFINITY };
        let (limit, least_bound) = (f32::INFINITY, f32::INFINITY);
        Search { state, description, best, tie: u64::MAX, limit, least_bound, deferred: Vec::new() }
    };
    let mut searches: Vec<_> = clusters.iter().map(start).collect();
    tree.search(&mut searches, runtime)?;
    searches.iter_mut().map(|search| runtime.check().map(|()| search.measure_deferred())).collect()
}

impl Search<'_> {
    fn measure(&mut self, other: u32) {
        let of = self.best.of;
        // Ties go by a hash of the pair, or all would choose the same cluster.
        let (distance, tie) =
            (self.state.distance(of, other), hashed(of.min(other).into(), of.max(other).into()));
        if (distance, tie) < (self.best.distance, self.tie) {
            (self.best, self.tie) = (Neighbor { of, cluster: other, distance }, tie);
            let is_least = at_most(distance, self.state.floors[of as usize]);
            self.limit = if is_least { -1.0 } else { (distance as f32).next_up() };
        }
    }

    fn measure_deferred(&mut self) -> Neighbor {
        let mut deferred = std::mem::take(&mut self.deferred);
        deferred.retain(|&(bound, _)| f32::from_bits(bound) <= self.limit);
        deferred.sort_unstable();
        for (bound, other) in deferred {
            if f32::from_bits(bound) <= self.limit {
                self.measure(other);
            }
        }
        self.best
    }
}

impl Query for Search<'_> {
    fn owner(&self) -> u32 {
        self.best.of
    }

    #[inline(always)]
    fn centroid(&self) -> &Centroid {
        &self.description.centroid
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.limit
    }

    /// Only the least bound so far is measured at once. Most others will lie beyond the last limit.
    fn meet(&mut self, other: u32, bound: f32) {
        if other == self.best.of {
            return;
        }
        debug_assert!(f64::from(bound) <= self.state.distance(self.best.of, other) + 1e-12);
        if bound < self.least_bound {
            self.least_bound = bound;
            return self.measure(other);
        }
        self.deferred.push((bound.to_bits(), other));
        if self.deferred.len() == MOST_DEFERRED {
            self.measure_deferred();
        }
    }
}
