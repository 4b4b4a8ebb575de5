//! What one cluster knows of the clusters nearest to it.

use super::clusters::Clusters;
use super::criterion::Mass;
use super::totals::PairTotals;
use crate::{Result, Runtime, memory};

/// A cluster that was once near. It may have grown since, or been absorbed.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub cluster: u32,
    /// A lower bound on its distance; the distance itself if `summed` covers both clusters.
    pub bound: f64,
    /// The total over the first points of the two.
    pub total: f64,
    /// How many points that takes in, of the list's owner and of the candidate.
    pub summed: [u32; 2],
}

impl Candidate {
    fn unmeasured(cluster: u32, bound: f64) -> Self {
        Self { cluster, bound, total: 0.0, summed: [0; 2] }
    }
}

/// No cluster is nearer than both the `floor` and the bounds of the candidates that it holds.
#[derive(Clone, Debug, Default)]
pub struct Candidates {
    pub list: Vec<Candidate>,
    pub floor: f64,
}

/// Whether `a` is no more than `b`, but for the rounding of sums taken in different orders.
pub fn at_most(a: f64, b: f64) -> bool {
    a <= b * (1.0 + 1e-13)
}

impl Candidates {
    /// The nearest neighbour of `owner` and its distance, if it is among the candidates. They are
    /// measured in the order of their bounds, and only as far as needed.
    pub fn nearest(
        &mut self,
        owner: u32,
        clusters: &mut Clusters,
        pair_totals: &mut PairTotals,
        runtime: &Runtime,
    ) -> Result<Option<(u32, f64)>> {
        while let Some((place, Candidate { cluster, bound, summed, .. })) = self.least() {
            let other = clusters.holder(cluster);
            let (own, theirs) = (clusters.points(owner), clusters.points(other));
            let whole = [own.len() as u32, theirs.len() as u32];
            if other == cluster && summed == whole {
                return Ok(Some((other, bound)));
            }
            let mut candidate = self.list.swap_remove(place);
            if other == owner {
                continue;
            }
            if other != cluster {
                candidate = match self.list.iter().position(|listed| listed.cluster == other) {
                    Some(place) => self.list.swap_remove(place),
                    None => Candidate::unmeasured(other, bound),
                };
            }
            let own_new = &own[candidate.summed[0] as usize..];
            let (their_old, their_new) = theirs.split_at(candidate.summed[1] as usize);
            let (criterion, mut total) = (clusters.criterion, candidate.total);
            for (a, b) in [(own, their_new), (own_new, their_old)] {
                total = criterion.add(total, pair_totals.total(a, b, runtime)?, 1.0);
            }
            let bound = criterion.distance(total, clusters.mass(owner), clusters.mass(other));
            // A total that was dear is kept, as that cluster may absorb more candidates.
            if at_most(bound, self.floor) || pair_totals.is_large(theirs.len()) {
                self.list.push(Candidate { cluster: other, bound, total, summed: whole });
            }
        }
        Ok(None)
    }

    /// The candidate with the least bound and its place, unless all lie beyond the floor.
    fn least(&self) -> Option<(usize, Candidate)> {
        let listed = self.list.iter().enumerate();
        let (place, least) = listed.min_by_key(|(_, candidate)| candidate.bound.to_bits())?;
        at_most(least.bound, self.floor).then_some((place, *least))
    }
}

/// Unites the lists of two clusters that have merged.
pub struct ListMerger {
    /// By cluster: its place in `entries`, while a union is under way.
    places: Vec<u32>,
    /// Each with its bound from either side.
    entries: Vec<(Candidate, [f64; 2])>,
}

const UNLISTED: u32 = u32::MAX;

impl ListMerger {
    pub fn new(points: usize) -> Result<Self> {
        Ok(Self { places: memory::filled(UNLISTED, points)?, entries: Vec::new() })
    }

    /// The candidates of `union`, from the candidates and masses of its two parts, which were
    /// `between` apart. The part whose points come first stands first.
    pub fn unite(
        &mut self,
        union: u32,
        parts: [(Candidates, Mass); 2],
        between: f64,
        clusters: &mut Clusters,
    ) -> Result<Candidates> {
        let floors = [0, 1].map(|side| parts[side].0.floor);
        memory::reserve(&mut self.entries, parts[0].0.list.len() + parts[1].0.list.len())?;
        for (side, (candidates, _)) in parts.iter().enumerate() {
            for candidate in &candidates.list {
                let other = clusters.holder(candidate.cluster);
                if other == union {
                    continue;
                }
                let place = &mut self.places[other as usize];
                if *place == UNLISTED {
                    *place = self.entries.len() as u32;
                    self.entries.push((Candidate::unmeasured(other, 0.0), floors));
                }
                let (entry, bounds) = &mut self.entries[*place as usize];
                bounds[side] = bounds[side].min(candidate.bound);
                if side == 0 && candidate.cluster == other {
                    *entry = *candidate;
                }
            }
        }
        let criterion = clusters.criterion;
        let after_merge = |bounds: [f64; 2]| {
            let parts = [0, 1].map(|side| (parts[side].1.rows, bounds[side].max(between)));
            criterion.after_merge(parts, between, 1.0)
        };
        let list = self.entries.drain(..).map(|(entry, bounds)| {
            self.places[entry.cluster as usize] = UNLISTED;
            Candidate { bound: after_merge(bounds), ..entry }
        });
        Ok(Candidates { list: memory::collect(list)?, floor: after_merge(floors) })
    }
}
