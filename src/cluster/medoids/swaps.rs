//! FasterPAM's eager swaps (Schubert and Rousseeuw 2021), with no distance matrix.
//!
//! A row that knows its two nearest medoids can tell what any swap does to it from its distance to
//! the candidate alone. So one pass over the rows prices a batch of candidates, held in the vector
//! lanes, against every medoid.

use super::rows::{Chosen, Rows, numbers, rows_per_task};
use crate::kernel::strips::Tile;
use crate::runtime::chunks;
use crate::{Result, memory};

/// A swap must gain more than this share of the cost, which rounding cannot.
const LEAST_GAIN: f64 = 1e-13;

/// A row's two nearest medoids, by their slots, and its distances to them.
#[derive(Clone, Copy)]
pub struct Nearest {
    pub slots: [u32; 2],
    pub distances: [f64; 2],
}

impl Nearest {
    const NONE: Self = Self { slots: [0; 2], distances: [f64::INFINITY; 2] };

    /// Among equals, the first slot is the nearest.
    #[inline(always)]
    pub fn of(distances: &[f64]) -> Self {
        let mut nearest = Self::NONE;
        (0..).zip(distances).for_each(|(slot, &distance)| nearest.offer(slot, distance));
        nearest
    }

    #[inline(always)]
    fn offer(&mut self, slot: u32, distance: f64) {
        if distance < self.distances[1] {
            (self.slots[1], self.distances[1]) = (slot, distance);
            if distance < self.distances[0] {
                self.slots.reverse();
                self.distances.reverse();
            }
        }
    }

    /// What a new medoid at `distance` changes for this row in any case, and what more it changes
    /// if it replaces the nearest one.
    #[inline(always)]
    fn changes(&self, distance: f64) -> (f64, f64) {
        let (change, most) = (distance - self.distances[0], self.distances[1] - self.distances[0]);
        let (gain, loss) = if change < 0.0 { (change, 0.0) } else { (0.0, change) };
        (gain, if loss < most { loss } else { most })
    }
}

/// The change of cost if a candidate replaces the medoid in a slot.
#[derive(Clone, Copy)]
struct Swap {
    change: f64,
    slot: usize,
    candidate: u32,
}

/// Medoids that are being improved.
pub struct Search<'a> {
    pub rows: Rows<'a>,
    pub medoids: Vec<u32>,
    pub nearest: Vec<Nearest>,
    pub cost: f64,
    /// Of every row to the candidate in hand.
    distances: Vec<f64>,
}

impl<'a> Search<'a> {
    pub fn new(rows: Rows<'a>, medoids: Vec<u32>) -> Result<Self> {
        let nearest = memory::filled(Nearest::NONE, rows.len())?;
        let mut search =
            Self { rows, medoids, nearest, cost: 0.0, distances: memory::zeroed(rows.len())? };
        search.refresh(search.medoids.len(), |_, _| true)?;
        Ok(search)
    }

    /// Goes round the `candidates` until none lowers the cost, and returns the passes begun.
    pub fn descend(&mut self, candidates: &[u32], most_passes: usize) -> Result<usize> {
        let mut idle = 0;
        for pass in 1..=most_passes {
            for batch in candidates.chunks(self.batch()) {
                idle = if self.try_batch(batch)? { 0 } else { idle + batch.len() };
                if idle >= candidates.len() {
                    return Ok(pass);
                }
            }
        }
        Ok(most_passes)
    }

    fn batch(&self) -> usize {
        Tile::rows(self.rows.metric).clamp(64, 128)
    }

    /// Offers each medoid its best candidate, and returns whether any was taken.
    fn try_batch(&mut self, candidates: &[u32]) -> Result<bool> {
        let mut swaps = self.price(candidates)?;
        swaps.retain(|swap| self.gains(swap));
        swaps.sort_by(|a, b| a.slot.cmp(&b.slot).then(a.change.total_cmp(&b.change)));
        swaps.dedup_by_key(|swap| swap.slot);
        swaps.sort_by(|a, b| a.change.total_cmp(&b.change));
        let mut swapped = false;
        for Swap { candidate, .. } in swaps {
            // An earlier swap may have taken the gain.
            let swap = self.price_one(candidate)?;
            if self.gains(&swap) {
                self.make(swap)?;
                swapped = true;
            }
        }
        Ok(swapped)
    }

    fn gains(&self, swap: &Swap) -> bool {
        swap.change < -LEAST_GAIN * self.cost && !self.medoids.contains(&swap.candidate)
    }

    /// Each candidate's best swap.
    fn price(&self, candidates: &[u32]) -> Result<Vec<Swap>> {
        let mut candidates = candidates.to_vec();
        candidates.sort_unstable();
        candidates.dedup();
        let (rows, count) = (self.rows, candidates.len());
        let chosen = Chosen::among(rows, &candidates)?;
        let parts = rows.runtime.map(chunks(rows.len(), self.pricing_task(count)), |part| {
            let mut changes: Vec<f64> = memory::zeroed((1 + self.medoids.len()) * count)?;
            let (shared, by_slot) = changes.split_at_mut(count);
            let mut next = candidates.partition_point(|&row| (row as usize) < part.start);
            chosen.visit(
                rows.table,
                numbers(part),
                rows.runtime,
                #[inline(always)]
                |row, distances| {
                    if candidates.get(next) == Some(&(row as u32)) {
                        distances[next] = 0.0;
                        next += 1;
                    }
                    let (nearest, weight) = (self.nearest[row], rows.weights[row]);
                    let own = &mut by_slot[nearest.slots[0] as usize * count..][..count];
                    for ((shared, own), &distance) in shared.iter_mut().zip(own).zip(&*distances) {
                        let (gain, loss) = nearest.changes(distance);
                        *shared += weight * gain;
                        *own += weight * loss;
                    }
                },
            )?;
            Ok(changes)
        })?;
        Ok(best_swaps(parts, &candidates))
    }

    /// The best swap of one candidate, whose distances are kept for [`Self::make`].
    fn price_one(&mut self, candidate: u32) -> Result<Swap> {
        let (rows, size, slots) = (self.rows, self.pricing_task(1), self.medoids.len());
        let tasks = chunks(rows.len(), size).zip(self.distances.chunks_mut(size));
        let parts = rows.runtime.map(tasks, |(part, distances)| {
            rows.distances(candidate, part.clone(), distances)?;
            let (mut changes, mut shared) = (memory::zeroed::<f64>(1 + slots)?, 0.0);
            let known = self.nearest[part.clone()].iter().zip(&rows.weights[part]);
            for ((nearest, weight), &distance) in known.zip(&*distances) {
                let (gain, loss) = nearest.changes(distance);
                shared += weight * gain;
                changes[1 + nearest.slots[0] as usize] += weight * loss;
            }
            changes[0] = shared;
            Ok(changes)
        })?;
        Ok(best_swaps(parts, &[candidate])[0])
    }

    /// Long enough that the tasks' own sums take little time and memory.
    fn pricing_task(&self, candidates: usize) -> usize {
        rows_per_task(self.rows.metric, candidates).max(32 * self.medoids.len())
    }

    fn make(&mut self, Swap { slot, candidate, .. }: Swap) -> Result<()> {
        self.medoids[slot] = candidate;
        self.refresh(1, |nearest, distance| {
            let Some(rank) = nearest.slots.iter().position(|&own| own as usize == slot) else {
                nearest.offer(slot as u32, distance);
                return false;
            };
            let (limit, kept) = (nearest.distances[1], 1 - rank);
            *nearest = Nearest {
                slots: [nearest.slots[kept], slot as u32],
                distances: [nearest.distances[kept], f64::INFINITY],
            };
            nearest.offer(slot as u32, distance);
            // Some third medoid may be nearer than the new one.
            distance > limit
        })
    }

    /// Runs `update` on each row with its distance to the candidate in hand, finds the nearest
    /// medoids anew where it returns true, and sums the cost. A row costs about `work` distances.
    fn refresh(
        &mut self,
        work: usize,
        update: impl Fn(&mut Nearest, f64) -> bool + Sync,
    ) -> Result<()> {
        let (rows, medoids) = (self.rows, &self.medoids);
        let chosen = Chosen::among(rows, medoids)?;
        let size = rows_per_task(rows.metric, work);
        let tasks = chunks(rows.len(), size).zip(self.nearest.chunks_mut(size));
        let costs = rows.runtime.map(tasks, |(part, nearest)| {
            let mut stale = memory::with_capacity(part.len())?;
            for (row, nearest) in part.clone().zip(&mut *nearest) {
                if update(nearest, self.distances[row]) {
                    stale.push(row as u32);
                }
            }
            chosen.visit(rows.table, stale.into_iter(), rows.runtime, |row, distances| {
                nearest[row - part.start] = Nearest::of(distances);
            })?;
            // With gaps, the kernel does not put a row at 0 from itself.
            for (slot, &row) in
                (0..).zip(medoids).filter(|(_, row)| part.contains(&(**row as usize)))
            {
                let nearest = &mut nearest[row as usize - part.start];
                if nearest.slots[0] != slot {
                    (nearest.slots[1], nearest.distances[1]) =
                        (nearest.slots[0], nearest.distances[0]);
                }
                (nearest.slots[0], nearest.distances[0]) = (slot, 0.0);
            }
            let weighted = nearest.iter().zip(&rows.weights[part]);
            Ok(weighted.map(|(nearest, weight)| weight * nearest.distances[0]).sum::<f64>())
        })?;
        self.cost = costs.iter().sum();
        Ok(())
    }
}

/// Each part holds the change that all slots share, and then each slot's own, per candidate.
fn best_swaps(parts: Vec<Vec<f64>>, candidates: &[u32]) -> Vec<Swap> {
    let add = |mut sums: Vec<f64>, part: Vec<f64>| {
        sums.iter_mut().zip(part).for_each(|(sum, change)| *sum += change);
        sums
    };
    let changes = parts.into_iter().reduce(add).unwrap_or_default();
    let (shared, by_slot) = changes.split_at(candidates.len());
    let blank = |&candidate: &u32| Swap { change: f64::INFINITY, slot: 0, candidate };
    let mut swaps: Vec<Swap> = candidates.iter().map(blank).collect();
    for (slot, own) in by_slot.chunks(candidates.len()).enumerate() {
        for ((swap, shared), own) in swaps.iter_mut().zip(shared).zip(own) {
            if shared + own < swap.change {
                (swap.change, swap.slot) = (shared + own, slot);
            }
        }
    }
    swaps
}
