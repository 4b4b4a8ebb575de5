//! Radius queries, whose answers have no size known beforehand.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::answer::{Question, in_order, task_size};
use crate::error::require;
use crate::table::evenly;
use crate::tree::{BATCH, Hit, Queries, Searcher, TRIAL_QUERIES, Within};
use crate::{Result, Runtime, memory};

/// Hits between two looks at the free memory.
const UNCHECKED_HITS: usize = 1 << 20;

/// Small buffers add up, so the room for further ones is tried after this many hits.
const HITS_IN_HEADROOM: usize = 1 << 16;

/// Answers of varying length: query `i` owns the positions `offsets[i]..offsets[i + 1]`.
#[derive(Debug, Default)]
pub struct Ragged {
    /// One more than there are queries.
    pub offsets: Vec<i64>,
    /// Ascending within each query.
    pub distances: Vec<f64>,
    /// The rows at those distances.
    pub indices: Vec<i64>,
}

impl Ragged {
    pub(super) fn with_room(offsets: usize, edges: usize) -> Result<Self> {
        Ok(Self {
            offsets: memory::with_capacity(offsets)?,
            distances: memory::with_capacity(edges)?,
            indices: memory::with_capacity(edges)?,
        })
    }
}

/// All rows within a radius of each query.
pub struct Radius(f64);

impl Radius {
    pub fn new(radius: f64) -> Result<Self> {
        require!(radius >= 0.0, "radius must be 0 or more, got {radius}");
        Ok(Self(radius))
    }

    /// A hit is held as found, then laid out, and then usually copied once by the caller.
    fn ensure_room(&self, hits: f64) -> Result<()> {
        let what = format!("about {hits:.2e} neighbours within radius {}", self.0);
        memory::ensure(48.0 * hits, &what, "use a smaller radius, or fewer queries at a time")
    }

    fn collect(
        &self,
        searcher: &dyn Searcher<Within>,
        queries: Queries,
        batch: &[u32],
        runtime: &Runtime,
    ) -> Result<Vec<Within>> {
        let mut collectors: Vec<_> =
            batch.iter().map(|&row| self.collector(queries, row)).collect();
        searcher.find(queries.table, batch, &mut collectors, runtime)?;
        collectors.iter_mut().try_for_each(Within::check)?;
        Ok(collectors)
    }
}

impl Question for Radius {
    type Collector = Within;
    type Answer = Ragged;

    fn collector(&self, queries: Queries, row: u32) -> Within {
        Within::new(queries.excluded(row), self.0)
    }

    fn answer(
        self,
        searcher: &dyn Searcher<Within>,
        queries: Queries,
        runtime: &Runtime,
    ) -> Result<Ragged> {
        let order = searcher.order(queries, runtime)?;
        let mut most_hits = searcher.rows();
        if order.len() > 4 * TRIAL_QUERIES && order.len() * most_hits > UNCHECKED_HITS {
            let trials: Vec<u32> = evenly(&order, TRIAL_QUERIES).collect();
            let mut counts = runtime.map(trials, |row| {
                Ok(self.collect(searcher, queries, &[row], runtime)?[0].len())
            })?;
            counts.sort_unstable();
            most_hits = counts[TRIAL_QUERIES - 1];
            // Refuse at once what is clearly too much. One crowded query must not decide that.
            let usual: usize = counts[..TRIAL_QUERIES - 2].iter().sum();
            self.ensure_room((usual * order.len() / TRIAL_QUERIES) as f64)?;
        }
        let size = task_size(searcher.rows(), order.len(), runtime)
            .min(UNCHECKED_HITS / most_hits.max(1))
            .clamp(1, BATCH);
        let total = AtomicUsize::new(0);
        runtime.expect(order.len());
        let found = runtime.map(order.chunks(size), |batch| {
            let mut collectors = self.collect(searcher, queries, batch, runtime)?;
            let hits: usize = collectors.iter().map(Within::len).sum();
            let before = total.fetch_add(hits, Relaxed);
            if before / UNCHECKED_HITS != (before + hits) / UNCHECKED_HITS {
                self.ensure_room((before + hits) as f64)?;
            }
            if before / HITS_IN_HEADROOM != (before + hits) / HITS_IN_HEADROOM {
                memory::with_capacity::<Hit>(HITS_IN_HEADROOM)?;
            }
            let (mut lengths, mut flat) = (Vec::new(), memory::with_capacity(hits)?);
            for collector in &mut collectors {
                runtime.check()?;
                lengths.push(collector.len());
                flat.extend_from_slice(collector.sorted());
            }
            runtime.advance(batch.len());
            Ok((lengths, flat))
        })?;

        let mut lengths = memory::zeroed(order.len())?;
        for (&row, &length) in order.iter().zip(found.iter().flat_map(|batch| &batch.0)) {
            lengths[row as usize] = length;
        }
        let total = total.into_inner();
        let mut answer = Ragged {
            offsets: memory::with_capacity(order.len() + 1)?,
            distances: memory::zeroed(total)?,
            indices: memory::zeroed(total)?,
        };
        answer.offsets.push(0);
        let (mut distances, mut indices) = (&mut answer.distances[..], &mut answer.indices[..]);
        let by_row = lengths.iter().filter_map(|&length| {
            answer.offsets.push((total - distances.len() + length) as i64);
            distances.split_off_mut(..length).zip(indices.split_off_mut(..length))
        });
        let mut lines = in_order(&order, by_row)?;
        runtime.for_each(lines.chunks_mut(size).zip(found), |(lines, (_, flat))| {
            let places = lines.iter_mut().flat_map(|line| line.0.iter_mut().zip(line.1.iter_mut()));
            for ((distance, index), hit) in places.zip(flat) {
                (*distance, *index) = (hit.distance, hit.row.into());
            }
            Ok(())
        })?;
        Ok(answer)
    }
}
