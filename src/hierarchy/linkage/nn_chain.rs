//! The first merges, by chains of nearest neighbours, with no matrix.
//!
//! Two clusters that are each other's nearest can merge at any time. A chain follows nearest
//! neighbours to such a pair, unless it meets a cluster whose candidates have run out. When every
//! chain is stuck, some of those clusters scan all the others for new candidates.

use super::candidates::{Candidates, ListMerger, at_most};
use super::clusters::Clusters;
use super::totals::{PairTotals, Points};
use super::{matrix, scan};
use crate::neighbors::Index;
use crate::{Result, Runtime, memory};

/// About the most that the lists take.
pub const BYTES_PER_POINT: f64 = 1800.0;
/// These merges take a few times as long as filling the matrix.
const STEPS_PER_MERGE: usize = 2 * matrix::STEPS_PER_POINT;
/// A scan is for one in so many points: enough for all threads, yet few that could have waited.
const SCANS_PER_PASS: usize = 16;

/// Merges until `few` clusters are left. `index` is of the points.
pub fn merge_down_to(
    few: usize,
    clusters: &mut Clusters,
    points: &Points,
    index: Index,
    runtime: &Runtime,
) -> Result<()> {
    // In the tree's order, one chain finds in the cache what the last one used.
    let mut live = memory::collect(index.forest(runtime)?.order().iter().copied())?;
    let mut chains = NnChain {
        lists: scan::first_lists(clusters, &index, runtime)?,
        states: memory::filled(State::Free, points.len())?,
        chain: Vec::new(),
        chained: memory::filled(false, points.len())?,
        pair_totals: PairTotals::new(points)?,
        merger: ListMerger::new(points.len())?,
    };
    drop(index);
    let merges = clusters.count() - few;
    runtime.expect(merges * STEPS_PER_MERGE + points.len() * matrix::STEPS_PER_POINT);
    loop {
        chains.merge_until_stuck(&live, few, clusters, runtime)?;
        if clusters.count() <= few {
            return Ok(());
        }
        live.retain(|&cluster| clusters.is_live(cluster));
        let due = chains.due_for_a_scan(&live, clusters)?;
        let lists = scan::new_lists(&due, &live, clusters, points, runtime)?;
        for (&cluster, list) in due.iter().zip(lists) {
            chains.lists[cluster as usize] = list;
        }
    }
}

/// In the order of their need for a scan.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    /// Its nearest neighbour may be one that it does not list.
    Exhausted,
    /// Its chain leads to an exhausted cluster.
    Waiting,
    Free,
}

struct NnChain<'a> {
    /// By cluster.
    lists: Vec<Candidates>,
    /// By cluster.
    states: Vec<State>,
    /// Each cluster is the nearest neighbour of the one before, and that far from it.
    chain: Vec<(u32, f64)>,
    /// By cluster: whether it is in the chain.
    chained: Vec<bool>,
    pair_totals: PairTotals<'a>,
    merger: ListMerger,
}

impl NnChain<'_> {
    /// Starts a chain from each cluster in turn, which keeps tied merges even, and then again.
    fn merge_until_stuck(
        &mut self,
        live: &[u32],
        few: usize,
        clusters: &mut Clusters,
        runtime: &Runtime,
    ) -> Result<()> {
        self.states.fill(State::Free);
        let mut starts = memory::collect(live.iter().copied())?;
        while !starts.is_empty() && clusters.count() > few {
            for &start in &starts {
                if self.can_start(start, clusters) && clusters.count() > few {
                    self.follow_chain(start, clusters, runtime)?;
                }
            }
            starts.retain(|&start| self.can_start(start, clusters));
        }
        Ok(())
    }

    fn can_start(&self, cluster: u32, clusters: &Clusters) -> bool {
        self.states[cluster as usize] == State::Free && clusters.is_live(cluster)
    }

    /// Goes on until `start` has merged, or the chain is stuck.
    fn follow_chain(
        &mut self,
        start: u32,
        clusters: &mut Clusters,
        runtime: &Runtime,
    ) -> Result<()> {
        self.chain.push((start, f64::INFINITY));
        while let Some(&(tip, from_previous)) = self.chain.last() {
            self.chained[tip as usize] = true;
            let list = &mut self.lists[tip as usize];
            let nearest = list.nearest(tip, clusters, &mut self.pair_totals, runtime)?;
            let least = nearest.map_or(list.floor, |(_, distance)| distance);
            // A tie goes to the previous link. Only rounding can make an earlier one seem nearer.
            let circles = nearest.is_some_and(|(other, _)| self.chained[other as usize]);
            if let [.., (previous, _), _] = self.chain[..]
                && (circles || at_most(from_previous, least))
            {
                self.chain.truncate(self.chain.len() - 2);
                self.merge(previous, tip, from_previous, clusters, runtime)?;
            } else if let Some(link) = nearest
                && self.states[tip as usize] == State::Free
            {
                memory::reserve(&mut self.chain, 1)?;
                self.chain.push(link);
            } else {
                for (cluster, _) in self.chain.drain(..) {
                    self.states[cluster as usize] = State::Waiting;
                    self.chained[cluster as usize] = false;
                }
                if nearest.is_none() {
                    self.states[tip as usize] = State::Exhausted;
                }
            }
        }
        Ok(())
    }

    fn merge(
        &mut self,
        a: u32,
        b: u32,
        distance: f64,
        clusters: &mut Clusters,
        runtime: &Runtime,
    ) -> Result<()> {
        let part = |at: u32| (std::mem::take(&mut self.lists[at as usize]), clusters.mass(at));
        let mut parts = [a, b].map(part);
        let union = clusters.merge(a, b, distance)?;
        if union == b {
            parts.reverse();
        }
        self.lists[union as usize] = self.merger.unite(union, parts, distance, clusters)?;
        self.states[union as usize] = State::Free;
        self.chained[union as usize] = false;
        runtime.advance(STEPS_PER_MERGE);
        runtime.check()
    }

    /// The exhausted clusters, then others, by their floors, as no list lasts beyond its floor.
    fn due_for_a_scan(&self, live: &[u32], clusters: &Clusters) -> Result<Vec<u32>> {
        let enough = self.lists.len().div_ceil(SCANS_PER_PASS).max(256);
        let key =
            |&at: &u32| (self.states[at as usize], self.lists[at as usize].floor.to_bits(), at);
        let mut due = memory::collect(live.iter().map(key))?;
        due.sort_unstable();
        let mut taken = 0;
        memory::collect(due.into_iter().map(|(.., cluster)| cluster).take_while(|&cluster| {
            let is_short = taken < enough;
            taken += clusters.points(cluster).len();
            is_short
        }))
    }
}
