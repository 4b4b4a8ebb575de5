//! The order of a spanning tree's edges of equal height, which mutual reachability makes common.
//!
//! Taken in any order, they could piece together a "cluster" that is born and dies at one
//! height. So small parts first join the clusters that exist, or grow from one seed where there
//! is none, and only then do clusters join each other.

use super::dendrogram::Edge;
use super::union_find::UnionFind;
use crate::{Result, Runtime, memory};

const END: u32 = u32::MAX;

/// Reorders each run of equal heights among the ascending edges of a tree.
pub fn order(edges: &mut [Edge], min_cluster_size: usize, runtime: &Runtime) -> Result<()> {
    let mut sets = UnionFind::new(edges.len() + 1)?;
    let mut level = Level::new(edges.len() + 1)?;
    for (step, run) in edges.chunk_by_mut(|a, b| a.height == b.height).enumerate() {
        if step % 16_384 == 0 {
            runtime.check()?;
        }
        if run.len() > 1 {
            level.reorder(run, &mut sets, min_cluster_size);
        }
        for edge in run {
            sets.join(edge.a, edge.b);
        }
    }
    Ok(())
}

/// The graph that one run of edges makes of the parts below it. End `2e` and end `2e + 1` are
/// those of edge `e`.
struct Level {
    /// By root: its first end, until the root is reached.
    first_ends: Vec<u32>,
    /// By end: its root, and that root's next end.
    ends: Vec<(u32, u32)>,
    /// The first ends of the roots that have been reached, in that order.
    queue: Vec<u32>,
    /// By edge: whether it is placed.
    taken: Vec<bool>,
    placed: Vec<Edge>,
}

impl Level {
    fn new(observations: usize) -> Result<Self> {
        Ok(Self {
            first_ends: memory::filled(END, observations)?,
            ends: memory::with_capacity(2 * observations)?,
            queue: memory::with_capacity(observations)?,
            taken: memory::with_capacity(observations)?,
            placed: memory::with_capacity(observations)?,
        })
    }

    fn reorder(&mut self, run: &mut [Edge], sets: &mut UnionFind, min_cluster_size: usize) {
        self.ends.clear();
        self.ends.extend(
            run.iter().flat_map(|e| [e.a, e.b]).map(|observation| (sets.root(observation), END)),
        );
        for (end, (root, next)) in self.ends.iter_mut().enumerate().rev() {
            *next = std::mem::replace(&mut self.first_ends[*root as usize], end as u32);
        }
        self.taken.clear();
        self.taken.resize(run.len(), false);
        self.placed.clear();
        for end in 0..self.ends.len() {
            if sets.size(self.ends[end].0) as usize >= min_cluster_size {
                self.reach(end);
            }
        }
        self.grow(run);
        for end in 0..self.ends.len() {
            self.reach(end);
            self.grow(run);
        }
        let between_clusters = run.iter().zip(&self.taken).filter(|(_, taken)| !**taken);
        self.placed.extend(between_clusters.map(|(edge, _)| *edge));
        run.copy_from_slice(&self.placed);
    }

    /// Queues the root at an end, and says whether it is new.
    fn reach(&mut self, end: usize) -> bool {
        let first = std::mem::replace(&mut self.first_ends[self.ends[end].0 as usize], END);
        if first != END {
            self.queue.push(first);
        }
        first != END
    }

    /// Places the edges that lead on from the queued roots, breadth first.
    fn grow(&mut self, run: &[Edge]) {
        let mut done = 0;
        while let Some(&(mut end)) = self.queue.get(done) {
            while end != END {
                if self.reach(end as usize ^ 1) {
                    self.taken[end as usize / 2] = true;
                    self.placed.push(run[end as usize / 2]);
                }
                end = self.ends[end as usize].1;
            }
            done += 1;
        }
        self.queue.clear();
    }
}
