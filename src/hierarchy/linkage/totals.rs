//! Totals over all pairs of rows between sets of points, by measuring each pair.

use std::ops::Range;

use super::criterion::Criterion;
use crate::hierarchy::distinct::DistinctRows;
use crate::kernel::boxes::Extent;
use crate::kernel::strips::Tile;
use crate::kernel::{Simd, dispatch};
use crate::metric::{NOTHING_IN_COMMON, Rule};
use crate::runtime::chunks;
use crate::{Metric, Result, Runtime, memory};

/// Targets whose totals with each lane of a tile are held at once.
const BLOCK: usize = 16;
/// Targets to give to one call: enough to repay packing the sources.
pub const TARGETS_PER_CALL: usize = 512;
/// The fewest and the most source points in a tile: enough to repay fetching a target, and few
/// enough to share out among threads.
const LANES: Range<usize> = 96..192;
/// So few pairs take less time than a look at the clock is worth.
const PAIRS_UNCHECKED: usize = 4096;

/// The distinct rows, laid out for picking one at a time.
pub struct Points<'a> {
    pub metric: &'a Metric,
    criterion: Criterion,
    /// Point after point, in term order.
    cells: Vec<f64>,
    copies: Vec<f64>,
    /// By term.
    pub extents: Vec<Extent>,
    is_plain: bool,
}

impl<'a> Points<'a> {
    pub fn new(metric: &'a Metric, distinct: &DistinctRows, criterion: Criterion) -> Result<Self> {
        let points: Vec<u32> = memory::collect(0..distinct.len() as u32)?;
        let cells = metric.gather(distinct.table(), &points)?;
        let copies =
            memory::collect(points.iter().map(|&at| distinct.observations(at).len() as f64))?;
        let extents = memory::collect(metric.terms().iter().map(|term| {
            let mut extent = Extent::EMPTY;
            distinct.table().column(term.column).iter().for_each(|&cell| extent.include(cell));
            extent
        }))?;
        let is_plain = metric.is_plain(&cells);
        Ok(Self { metric, criterion, cells, copies, extents, is_plain })
    }

    pub fn len(&self) -> usize {
        self.copies.len()
    }

    /// Whether every pair has one denominator, so that distances add up column by column.
    pub fn is_additive(&self) -> bool {
        self.metric.terms().iter().zip(&self.extents).all(|(term, extent)| {
            let stays = term.gap_weight == term.weight || !extent.gaps;
            term.rule < Rule::Presence && !term.is_gate() && stays
        })
    }

    #[inline(always)]
    pub fn copies(&self, point: u32) -> f64 {
        self.copies[point as usize]
    }

    #[inline(always)]
    pub fn distance(&self, a: u32, b: u32) -> f64 {
        match self.is_plain {
            true => self.metric.plain_distances(self.cells(a), [self.cells(b)])[0],
            false => self.metric.distance(self.cells(a), self.cells(b)),
        }
    }

    #[inline(always)]
    pub fn cells(&self, point: u32) -> &[f64] {
        let width = self.metric.terms().len();
        &self.cells[point as usize * width..][..width]
    }
}

/// Sets of points, copied out one after another, so that a pass over them reads memory in order.
pub struct Lineup {
    /// Point after point, in term order.
    cells: Vec<f64>,
    copies: Vec<f64>,
    /// Each set's first point, and then the number of points.
    starts: Vec<usize>,
}

impl Lineup {
    pub fn new<'s>(points: &Points, sets: impl Iterator<Item = &'s [u32]> + Clone) -> Result<Self> {
        let count = sets.clone().map(<[u32]>::len).sum();
        let mut cells = memory::with_capacity(count * points.metric.terms().len())?;
        let mut copies = memory::with_capacity(count)?;
        let ends = sets.map(|set| {
            set.iter().for_each(|&point| cells.extend_from_slice(points.cells(point)));
            copies.extend(set.iter().map(|&point| points.copies[point as usize]));
            copies.len()
        });
        let starts = memory::collect([0].into_iter().chain(ends))?;
        Ok(Self { cells, copies, starts })
    }

    /// The places of some sets' points.
    #[inline(always)]
    pub fn places(&self, sets: Range<usize>) -> Range<usize> {
        self.starts[sets.start]..self.starts[sets.end]
    }

    /// Cuts the sets into runs that each suit one call as its sources.
    pub fn calls(&self, metric: &Metric) -> Result<Vec<Range<usize>>> {
        let (sets, lanes, mut start) = (self.starts.len() - 1, lanes(metric), 0);
        memory::collect((1..=sets).filter_map(|end| {
            let is_full = end == sets || self.places(start..end + 1).len() > lanes;
            is_full.then(|| std::mem::replace(&mut start, end)..end)
        }))
    }
}

/// How many source points are measured at once.
fn lanes(metric: &Metric) -> usize {
    Tile::rows(metric).clamp(LANES.start, LANES.end)
}

/// Some consecutive sets of a lineup.
pub type Run<'a> = (&'a Lineup, Range<usize>);

/// One thread's buffers. The sources' points stand in the lanes, and the targets' pass by.
pub struct PairTotals<'a> {
    points: &'a Points<'a>,
    tile: Tile<'a>,
    distances: Vec<f64>,
    /// By target of a block, then lane.
    by_lane: Vec<[f64; LANES.end]>,
    totals: Vec<f64>,
}

impl<'a> PairTotals<'a> {
    pub fn new(points: &'a Points) -> Result<Self> {
        Ok(Self {
            points,
            tile: Tile::with_room(points.metric, lanes(points.metric))?,
            distances: vec![0.0; lanes(points.metric)],
            by_lane: vec![[0.0; LANES.end]; BLOCK],
            totals: Vec::new(),
        })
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
        let both = Lineup::new(self.points, [larger, smaller].into_iter())?;
        Ok(self.totals((&both, 0..1), (&both, 1..2), runtime)?[0])
    }

    /// The totals by source, then target.
    pub fn totals(&mut self, sources: Run, targets: Run, runtime: &Runtime) -> Result<&[f64]> {
        self.totals.clear();
        memory::reserve(&mut self.totals, sources.1.len() * targets.1.len())?;
        self.totals.resize(sources.1.len() * targets.1.len(), 0.0);
        let places = sources.0.places(sources.1.clone());
        let is_long = places.len() * targets.0.places(targets.1.clone()).len() > PAIRS_UNCHECKED;
        for start in places.clone().step_by(self.distances.len()) {
            let lanes = start..places.end.min(start + self.distances.len());
            // Each arm is compiled with its own operation in the loops.
            dispatch!(runtime.level(), simd => match self.points.criterion {
                Criterion::Ward | Criterion::Average => {
                    self.add_tile(simd, Criterion::Average, &sources, lanes, &targets)
                }
                Criterion::Complete => {
                    self.add_tile(simd, Criterion::Complete, &sources, lanes, &targets)
                }
            });
            if is_long {
                runtime.check()?;
            }
        }
        Ok(&self.totals)
    }

    /// Adds the pairs of the targets with the source points at the places `lanes`.
    #[inline(always)]
    fn add_tile<S: Simd>(
        &mut self,
        simd: S,
        criterion: Criterion,
        (sources, source_sets): &Run,
        lanes: Range<usize>,
        (targets, target_sets): &Run,
    ) {
        let (terms, width) = (self.points.metric.terms().len(), lanes.len());
        let cells = &sources.cells[lanes.start * terms..lanes.end * terms];
        self.tile.fill_rows(cells.chunks_exact(terms));
        let distances = &mut self.distances[..width];
        for block in chunks(target_sets.len(), BLOCK) {
            for (target, by_lane) in block.clone().zip(&mut self.by_lane) {
                let (set, by_lane) = (target_sets.start + target, &mut by_lane[..width]);
                by_lane.fill(0.0);
                for place in targets.places(set..set + 1) {
                    self.tile.distances(simd, &targets.cells[place * terms..][..terms], distances);
                    let copies = targets.copies[place];
                    for (total, &distance) in by_lane.iter_mut().zip(&*distances) {
                        let distance =
                            if distance <= f64::MAX { distance } else { NOTHING_IN_COMMON };
                        *total = criterion.add(*total, distance, copies);
                    }
                }
            }
            let by_source = self.totals.chunks_exact_mut(target_sets.len());
            for (set, totals) in source_sets.clone().zip(by_source) {
                let places = sources.places(set..set + 1);
                let mut sums = [0.0; BLOCK];
                let (first, end) = (places.start.max(lanes.start), places.end.min(lanes.end));
                let copies = &sources.copies[first..end.max(first)];
                for (lane, &copies) in (first - lanes.start..).zip(copies) {
                    for (sum, parts) in sums.iter_mut().zip(&self.by_lane[..BLOCK]) {
                        *sum = criterion.add(*sum, parts[lane], copies);
                    }
                }
                for (total, sum) in totals[block.clone()].iter_mut().zip(sums) {
                    *total = criterion.add(*total, sum, 1.0);
                }
            }
        }
    }
}
