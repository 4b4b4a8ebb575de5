//! Ward and average linkage in about linear time, where no column drops out of a pair.
//!
//! ```text
//! until one cluster is left:
//!     find the nearest neighbour of some clusters that lack one
//!     merge those that are as near to their neighbour as it is to any cluster
//! ```
//!
//! A search goes through a tree of centroids (`centroid_tree`, `layout`), and measures only the few
//! clusters that the bound lets pass (`members`). No merge brings a cluster nearer to a third than
//! its parts were, so a neighbour stays the nearest until it merges, and its distance stays a lower
//! bound after that. The clusters with the least bounds search first: those far from all others
//! would else search again whenever a large cluster grows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::candidates::at_most;
use super::centroid_tree::CentroidTree;
use super::clusters::Clusters;
use super::layout::{Description, Layout};
use super::members::{DearTotals, Members, Union};
use super::nearest::{Neighbor, neighbors};
use super::totals::Points;
use crate::neighbors::{Index, Queries};
use crate::tree::BATCH;
use crate::{Result, Runtime, memory};

/// About the most that a point takes beside its planes, and for each term.
const BYTES_PER_POINT: usize = 200;
const BYTES_PER_CELL: usize = 32;
const NO_FOLLOWER: u32 = u32::MAX;
const FEWEST_SEARCHES: usize = 16;
const SEARCHES_PER_MERGE: usize = 4;

pub struct Agglomeration<'a> {
    clusters: &'a mut Clusters,
    points: &'a Points<'a>,
    pub layout: &'a Layout<'a>,
    /// By cluster.
    unions: Vec<Option<Box<Union>>>,
    dear: DearTotals,
    /// By cluster: no other is nearer.
    pub floors: Vec<f64>,
    /// By cluster: one at that distance, if known.
    nearest: Vec<Option<u32>>,
    /// By cluster, the head of a list in `followers`: those that took it for their nearest.
    first_followers: Vec<u32>,
    /// Each with the next of its list.
    followers: Vec<(u32, u32)>,
    /// The clusters that lack a nearest, by their floors. It may hold others too.
    waiting: BinaryHeap<Reverse<(u64, u32)>>,
}

/// `index` is of the points.
pub fn merge_all(
    clusters: &mut Clusters,
    points: &Points,
    index: Index,
    runtime: &Runtime,
) -> Result<()> {
    let (count, layout) = (points.len(), &Layout::new(points, clusters.criterion)?);
    let per_point =
        BYTES_PER_POINT + BYTES_PER_CELL * points.metric.terms().len() + 4 * layout.empty.len();
    super::ensure_room(per_point as f64 * count as f64, count)?;
    let first = index.nearest(Queries::own(index.reference()), 1, runtime)?;
    drop(index);
    let mut state = Agglomeration {
        clusters,
        points,
        layout,
        unions: memory::zeroed(count)?,
        dear: DearTotals::default(),
        floors: memory::collect(first.distances.iter().copied())?,
        nearest: memory::filled(None, count)?,
        first_followers: memory::filled(NO_FOLLOWER, count)?,
        followers: Vec::new(),
        waiting: BinaryHeap::new(),
    };
    let mut found = memory::with_capacity(count)?;
    for ((of, &other), &distance) in (0..).zip(&first.indices).zip(&first.distances) {
        let neighbor = Neighbor { of, cluster: other as u32, distance };
        // Copies put two points further apart under Ward's criterion.
        match layout.is_ward && points.copies(of) + points.copies(neighbor.cluster) > 2.0 {
            true => state.wait(of)?,
            false => found.push(neighbor),
        }
    }
    drop(first);

    runtime.expect(count);
    let (mut tree, mut built_for) = (None::<CentroidTree>, 0);
    loop {
        let merged = state.merge(&std::mem::take(&mut found), runtime)?;
        runtime.advance(merged.len());
        let left = state.clusters.count();
        if left == 1 {
            return Ok(());
        }
        let tree = match &mut tree {
            Some(tree) if 4 * left > 3 * built_for => {
                let mut description = Description::default();
                for &[kept, absorbed] in &merged {
                    runtime.check()?;
                    state.describe(kept, &mut description);
                    tree.remove(absorbed);
                    tree.update(kept, &description);
                }
                tree
            }
            old => {
                (*old, built_for) = (None, left);
                let live = (&state.clusters.numbers()?[..], points.metric.terms());
                let describe = |cluster, description: &mut _| state.describe(cluster, description);
                old.insert(CentroidTree::new(layout, live, &describe, runtime)?)
            }
        };
        let mut due = state.due((SEARCHES_PER_MERGE * merged.len()).max(FEWEST_SEARCHES))?;
        due.sort_unstable_by_key(|&cluster| tree.place(cluster));
        // The batches follow from the clusters alone, as they can decide ties.
        let batches = due.chunks(due.len().div_ceil(4).clamp(2, BATCH));
        let parts = runtime.map(batches, |due| neighbors(due, &state, tree, runtime))?;
        found = memory::collect(parts.into_iter().flatten())?;
    }
}

impl Agglomeration<'_> {
    fn members<'a>(&'a self, cluster: &'a u32) -> Members<'a> {
        Members::of(cluster, self.unions[*cluster as usize].as_deref())
    }

    pub fn describe(&self, cluster: u32, description: &mut Description) {
        self.layout.describe(self.members(&cluster), self.clusters.mass(cluster).rows, description);
    }

    /// The same bits for either order.
    pub fn distance(&self, a: u32, b: u32) -> f64 {
        let (a, b) = (a.min(b), a.max(b));
        let total = self.members(&a).total(self.members(&b), self.points, &self.dear);
        self.clusters.criterion.distance(total, self.clusters.mass(a), self.clusters.mass(b))
    }

    fn wait(&mut self, cluster: u32) -> Result<()> {
        self.nearest[cluster as usize] = None;
        memory::push_on_heap(
            &mut self.waiting,
            Reverse((self.floors[cluster as usize].to_bits(), cluster)),
        )
    }

    /// Up to `count` clusters that lack a nearest.
    fn due(&mut self, count: usize) -> Result<Vec<u32>> {
        let waiting =
            std::iter::from_fn(|| self.waiting.pop()).map(|Reverse((_, cluster))| cluster);
        let lacks = |&cluster: &u32| {
            self.clusters.is_live(cluster) && self.nearest[cluster as usize].is_none()
        };
        let mut due = memory::collect(waiting.filter(lacks).take(count))?;
        due.sort_unstable();
        due.dedup();
        Ok(due)
    }

    /// Notes some nearest neighbours, and merges the pairs that they show to be mutual. Returns the
    /// cluster that each merge kept, and the one that it absorbed.
    fn merge(&mut self, found: &[Neighbor], runtime: &Runtime) -> Result<Vec<[u32; 2]>> {
        memory::reserve(&mut self.followers, found.len())?;
        for &Neighbor { of: cluster, cluster: other, distance } in found {
            (self.nearest[cluster as usize], self.floors[cluster as usize]) =
                (Some(other), distance);
            let first = &mut self.first_followers[other as usize];
            let next = std::mem::replace(first, self.followers.len() as u32);
            self.followers.push((cluster, next));
        }
        let (mut merged, mut parts) = (Vec::new(), Vec::new());
        for &Neighbor { of: a, cluster: b, distance } in found {
            // A cluster that has merged in this round has lost its followers, and its nearest.
            if self.nearest[a as usize] != Some(b) || !at_most(distance, self.floors[b as usize]) {
                continue;
            }
            let kept = self.clusters.merge(a, b, distance)?;
            let pair = [kept, a ^ b ^ kept];
            self.nearest[pair[1] as usize] = None;
            self.floors[kept as usize] = distance;
            self.wait(kept)?;
            for part in pair {
                let mut next =
                    std::mem::replace(&mut self.first_followers[part as usize], NO_FOLLOWER);
                while let Some(&(follower, after)) = self.followers.get(next as usize) {
                    if self.nearest[follower as usize] == Some(part) {
                        self.wait(follower)?;
                    }
                    next = after;
                }
            }
            memory::push(&mut merged, pair)?;
            memory::push(&mut parts, pair.map(|part| (part, self.unions[part as usize].take())))?;
        }
        let size = parts.len().div_ceil(8 * runtime.threads()).clamp(4, 256);
        let unions = runtime.map(parts.chunks_mut(size), |parts| {
            let unite = |pair| Union::of(std::mem::take(pair), self.points);
            parts.iter_mut().map(unite).collect::<Result<Vec<_>>>()
        })?;
        for (&[kept, _], union) in merged.iter().zip(unions.into_iter().flatten()) {
            self.unions[kept as usize] = Some(union);
        }
        Ok(merged)
    }
}
