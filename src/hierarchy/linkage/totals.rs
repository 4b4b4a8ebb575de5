//! Totals over all pairs of rows between sets of points: the only place where the time goes.

use std::ops::Range;

use super::criterion::Criterion;
use crate::hierarchy::NOTHING_IN_COMMON;
use crate::hierarchy::distinct::DistinctRows;
use crate::kernel::strips::Tile;
use crate::kernel::{Simd, dispatch};
use crate::{Metric, Result, Runtime, memory};

/// Targets whose totals with each lane of a tile are held at once.
const BLOCK: usize = 16;
/// Targets to give to one call: enough to repay packing the sources.
pub const TARGETS_PER_CALL: usize = 512;
/// Source points to give to one call, and so to one thread.
const POINTS_PER_CALL: usize = 160;

/// The distinct rows, laid out for picking one at a time.
pub struct Points<'a> {
    pub metric: &'a Metric,
    criterion: Criterion,
    /// Point after point, in term order.
    cells: Vec<f64>,
    copies: Vec<f64>,
}

impl<'a> Points<'a> {
    pub fn new(metric: &'a Metric, distinct: &DistinctRows, criterion: Criterion) -> Result<Self> {
        let points: Vec<u32> = memory::collect(0..distinct.len() as u32)?;
        let mut cells = memory::zeroed(points.len() * metric.terms().len())?;
        metric.gather_into(distinct.table(), &points, &mut cells);
        let copies = memory::collect(points.iter().map(|&at| distinct.leaves(at).len() as f64))?;
        Ok(Self { metric, criterion, cells, copies })
    }

    pub fn len(&self) -> usize {
        self.copies.len()
    }

    #[inline(always)]
    fn cells(&self, point: u32) -> &[f64] {
        let width = self.metric.terms().len();
        &self.cells[point as usize * width..][..width]
    }
}

/// Cuts a list of sets into runs that each suit one call as its sources.
pub fn calls(sets: &[&[u32]]) -> Result<Vec<Range<usize>>> {
    let (mut start, mut points) = (0, 0);
    let ends = (1..).zip(sets).filter_map(|(end, set)| {
        points += set.len();
        let next = sets.get(end).map_or(usize::MAX, |next| points + next.len());
        (next > POINTS_PER_CALL).then(|| {
            points = 0;
            std::mem::replace(&mut start, end)..end
        })
    });
    memory::collect(ends)
}

/// One thread's buffers. The sources' points stand in the lanes, and the targets' pass by.
pub struct Adder<'a> {
    points: &'a Points<'a>,
    tile: Tile<'a>,
    /// The source and the point in each lane of the tile.
    lanes: Vec<(usize, u32)>,
    distances: Vec<f64>,
    /// By target of a block, then lane.
    by_lane: Vec<f64>,
    totals: Vec<f64>,
}

impl<'a> Adder<'a> {
    pub fn new(points: &'a Points) -> Self {
        let lanes = Tile::rows(points.metric);
        Self {
            points,
            tile: Tile::new(points.metric),
            lanes: Vec::with_capacity(lanes),
            distances: vec![0.0; lanes],
            by_lane: vec![0.0; BLOCK * lanes],
            totals: Vec::new(),
        }
    }

    /// Whether a cluster of so many points would be dear to measure from scratch.
    pub fn is_large(&self, points: usize) -> bool {
        points > self.points.len().max(4096) / 64
    }

    /// The total of two sets.
    pub fn total(&mut self, a: &[u32], b: &[u32], runtime: &Runtime) -> Result<f64> {
        let (larger, smaller) = if a.len() >= b.len() { (a, b) } else { (b, a) };
        if smaller.is_empty() {
            return Ok(0.0);
        }
        Ok(self.totals(&[larger], &[smaller], runtime)?[0])
    }

    /// The totals by source, then target.
    pub fn totals(
        &mut self,
        sources: &[&[u32]],
        targets: &[&[u32]],
        runtime: &Runtime,
    ) -> Result<&[f64]> {
        self.totals.clear();
        memory::reserve(&mut self.totals, sources.len() * targets.len())?;
        self.totals.resize(sources.len() * targets.len(), 0.0);
        let mut lanes = (0..).zip(sources).flat_map(|(at, set)| set.iter().map(move |&p| (at, p)));
        loop {
            self.lanes.clear();
            self.lanes.extend(lanes.by_ref().take(self.distances.len()));
            if self.lanes.is_empty() {
                return Ok(&self.totals);
            }
            // Each arm is compiled with its own operation in the loops.
            dispatch!(runtime.level(), simd => match self.points.criterion {
                Criterion::Ward | Criterion::Average => self.add_tile(simd, Criterion::Average, targets),
                Criterion::Complete => self.add_tile(simd, Criterion::Complete, targets),
            });
            if self.lanes.len() == self.distances.len() || targets.len() > 1 {
                runtime.check()?;
            }
        }
    }

    #[inline(always)]
    fn add_tile<S: Simd>(&mut self, simd: S, criterion: Criterion, targets: &[&[u32]]) {
        let (points, width) = (self.points, self.lanes.len());
        self.tile.fill_rows(self.lanes.iter().map(|&(_, point)| points.cells(point)));
        for (block, sets) in targets.chunks(BLOCK).enumerate() {
            for (set, by_lane) in sets.iter().zip(self.by_lane.chunks_exact_mut(width)) {
                by_lane.fill(0.0);
                for &point in *set {
                    self.tile.distances(simd, points.cells(point), &mut self.distances[..width]);
                    let copies = points.copies[point as usize];
                    for (total, &distance) in by_lane.iter_mut().zip(&self.distances) {
                        let distance =
                            if distance <= f64::MAX { distance } else { NOTHING_IN_COMMON };
                        *total = criterion.add(*total, distance, copies);
                    }
                }
            }
            for (lane, &(source, point)) in self.lanes.iter().enumerate() {
                let totals = &mut self.totals[source * targets.len() + block * BLOCK..];
                let copies = points.copies[point as usize];
                let parts = self.by_lane.chunks_exact(width);
                for (total, parts) in totals[..sets.len()].iter_mut().zip(parts) {
                    *total = criterion.add(*total, parts[lane], copies);
                }
            }
        }
    }
}
