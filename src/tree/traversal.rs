//! The two traversals of a tree, for any geometry.

use super::body::{Body, LEAVES_PER_TASK};
use super::collect::{Collector, Hit};
use super::shape::Part;
use super::{Finder, Queries, TRIAL_QUERIES, Work};
use crate::kernel::boxes::FAN_OUT;
use crate::kernel::lanes::{Key, Lanes};
use crate::kernel::screen::LEAF;
use crate::kernel::{Simd, dispatch};
use crate::runtime::chunks;
use crate::{Result, Runtime, Table};

/// How a tree bounds its children, screens a leaf and measures a pair.
pub trait Geometry: Sync {
    /// What is worked out once per query.
    type Probe: Default;
    /// A cheap stand-in for a row's distance.
    type Key: Key;

    fn body(&self) -> &Body;

    fn prepare(&self, query: &[f64], probe: &mut Self::Probe);

    /// No row under a child is nearer than its bound, to the bit.
    fn bounds<S: Simd>(&self, simd: S, query: &Query<Self::Probe>, node: usize) -> [f64; FAN_OUT];

    /// A key per row of the leaf, and the lanes that can be within `limit`.
    fn screen<S: Simd>(
        &self,
        simd: S,
        query: &Query<Self::Probe>,
        leaf: usize,
        rows: usize,
        limit: f64,
    ) -> ([Self::Key; LEAF], Lanes);

    /// The greatest key that a row within `limit` can have.
    fn threshold(&self, probe: &Self::Probe, limit: f64) -> Self::Key;

    /// The exact distance to a row of the leaf, given its key and its cells.
    fn distance(&self, query: &Query<Self::Probe>, leaf: usize, key: Self::Key, row: &[f64])
    -> f64;
}

/// One query, in term order.
pub struct Query<'a, P> {
    pub cells: &'a [f64],
    pub probe: &'a P,
}

/// A node on the way down, with the children that are still to be visited.
struct Frame {
    bounds: [f64; FAN_OUT],
    live: u64,
    node: usize,
}

/// Searches a tree.
pub struct Traversal<'a, G> {
    pub tree: &'a G,
    /// Pass over all leaves instead of walking: faster where the bounds prune little.
    pub sweep: bool,
}

impl<'a, G: Geometry> Traversal<'a, G> {
    /// Walks for a few queries, and sweeps for the rest unless that pruned enough.
    pub fn best_for<C: Collector>(
        tree: &'a G,
        queries: Queries,
        collector: impl Fn(u32) -> C,
        runtime: &Runtime,
    ) -> Result<Self> {
        let walk = Self { tree, sweep: false };
        let rows = queries.table.rows();
        let trials = TRIAL_QUERIES.min(rows / 16);
        let trial = |step: usize| {
            let row = (step * rows / trials) as u32;
            walk.find(queries.table, &[row], &mut [collector(row)], runtime)
        };
        let work: Work = (0..trials).map(trial).sum::<Result<_>>()?;
        // In units of one leaf of a sweep, which finds its leaves in the cache.
        let walked = 2 * work.leaves + 5 * work.nodes;
        let sweep = walked > trials * (tree.body().shape.leaves.len() + 64);
        Ok(Self { sweep, ..walk })
    }

    #[inline(always)]
    fn open<S: Simd>(&self, simd: S, query: &Query<G::Probe>, node: usize) -> Frame {
        Frame {
            bounds: self.tree.bounds(simd, query, node),
            live: (1 << self.tree.body().shape.nodes[node].children().len()) - 1,
            node,
        }
    }

    /// Takes the nearest child that can hold a row within `limit`, with its bound.
    #[inline(always)]
    fn next_child<S: Simd>(&self, simd: S, frame: &mut Frame, limit: f64) -> Option<(&Part, f64)> {
        frame.live &= f64::at_most(simd, &frame.bounds, limit) as u64;
        if frame.live == 0 {
            return None;
        }
        let lane = f64::least(simd, &frame.bounds, frame.live.into());
        frame.live ^= 1 << lane;
        let children = self.tree.body().shape.nodes[frame.node].children();
        Some((&children[lane], frame.bounds[lane]))
    }

    #[inline(always)]
    fn walk<S: Simd>(
        &self,
        simd: S,
        query: &Query<G::Probe>,
        collector: &mut impl Collector,
        stack: &mut Vec<Frame>,
        work: &mut Work,
    ) {
        let mut entering = Some(0);
        loop {
            if let Some(node) = entering.take() {
                work.nodes += 1;
                stack.push(self.open(simd, query, node));
            }
            let Some(frame) = stack.last_mut() else { return };
            let limit = collector.limit();
            match self.next_child(simd, frame, limit.distance) {
                None => drop(stack.pop()),
                Some((child, distance))
                    if !(Hit { distance, row: child.first_row }).precedes(limit) => {}
                Some((part, _)) if collector.skips(part) => {}
                Some((leaf, bound)) if leaf.is_leaf() => {
                    self.visit(simd, query, leaf, bound, collector, work)
                }
                Some((node, _)) => entering = Some(node.number as usize),
            }
        }
    }

    /// Offers the rows of a leaf that pass the screen. None of them is nearer than `bound`.
    #[inline(always)]
    fn visit<S: Simd>(
        &self,
        simd: S,
        query: &Query<G::Probe>,
        leaf: &Part,
        bound: f64,
        collector: &mut impl Collector,
        work: &mut Work,
    ) {
        let (tree, number) = (self.tree, leaf.number as usize);
        work.leaves += 1;
        let (keys, mut live) =
            tree.screen(simd, query, number, leaf.span().len(), collector.limit().distance);
        live &= Lanes::MAX >> (LEAF - leaf.span().len());
        if live == 0 {
            return;
        }
        live &= collector.wanted(leaf.span());
        let body = tree.body();
        let (rows, cells) = (&body.shape.order[leaf.span()], body.cells_of(leaf));
        let width = body.width();
        let ranked = collector.tightens();
        while live != 0 {
            let lane = match ranked {
                true => G::Key::least(simd, &keys, live),
                false => live.trailing_zeros() as usize,
            };
            live ^= 1 << lane;
            let (row, limit) = (rows[lane], collector.limit());
            if ranked && keys[lane] > tree.threshold(query.probe, limit.distance) {
                return;
            }
            if !(Hit { distance: bound, row }).precedes(limit) {
                // Rows ascend within a leaf, so the later ones lose the tie as well.
                live &= (1 << lane) - 1;
                continue;
            }
            work.distances += 1;
            let distance =
                tree.distance(query, number, keys[lane], &cells[lane * width..][..width]);
            collector.offer(Hit { distance, row });
        }
    }

    /// The number of the leaf that a walk would most likely visit first.
    #[inline(always)]
    fn home<S: Simd>(&self, simd: S, query: &Query<G::Probe>) -> usize {
        let mut node = 0;
        loop {
            match self.next_child(simd, &mut self.open(simd, query, node), f64::MAX) {
                Some((child, _)) if child.is_leaf() => return child.number as usize,
                Some((child, _)) => node = child.number as usize,
                None => return 0,
            }
        }
    }

    fn walk_batch(
        &self,
        cells: &[f64],
        collectors: &mut [impl Collector],
        runtime: &Runtime,
    ) -> Result<Work> {
        let (mut probe, mut stack, mut work) = (G::Probe::default(), Vec::new(), Work::default());
        let mut checked_at = 0;
        for (cells, collector) in cells.chunks_exact(self.tree.body().width()).zip(collectors) {
            dispatch!(runtime.level(), simd => {
                self.tree.prepare(cells, &mut probe);
                self.walk(simd, &Query { cells, probe: &probe }, collector, &mut stack, &mut work);
            });
            if work.leaves > checked_at + 4096 {
                checked_at = work.leaves;
                runtime.check()?;
            }
        }
        Ok(work)
    }

    fn sweep_batch(
        &self,
        cells: &[f64],
        collectors: &mut [impl Collector],
        runtime: &Runtime,
    ) -> Result<Work> {
        let body = self.tree.body();
        let rows = || cells.chunks_exact(body.width());
        let mut probes: Vec<_> = rows().map(|_| G::Probe::default()).collect();
        rows().zip(&mut probes).for_each(|(cells, probe)| self.tree.prepare(cells, probe));
        let queries: Vec<_> =
            rows().zip(&probes).map(|(cells, probe)| Query { cells, probe }).collect();
        // Starting among the batch's own neighbours tightens the limits early.
        let home = queries
            .first()
            .map_or(0, |query| dispatch!(runtime.level(), simd => self.home(simd, query)));
        let (before, after) = body.shape.leaves.split_at(home);
        let mut work = Work::default();
        for leaves in after.chunks(LEAVES_PER_TASK).chain(before.rchunks(LEAVES_PER_TASK)) {
            runtime.check()?;
            dispatch!(runtime.level(), simd => for leaf in leaves {
                for (query, collector) in queries.iter().zip(&mut *collectors) {
                    if !collector.skips(leaf) {
                        self.visit(simd, query, leaf, 0.0, collector, &mut work);
                    }
                }
            });
        }
        Ok(work)
    }
}

impl<G: Geometry> Finder for Traversal<'_, G> {
    fn rows(&self) -> usize {
        self.tree.body().shape.order.len()
    }

    fn order(&self, queries: Queries, runtime: &Runtime) -> Result<Vec<u32>> {
        let (body, count) = (self.tree.body(), queries.table.rows());
        let mut order: Vec<u32> = (0..count as u32).collect();
        if queries.own {
            let mut left_out = vec![true; count];
            body.shape.order.iter().for_each(|&row| left_out[row as usize] = false);
            order.retain(|&row| left_out[row as usize]);
            order.extend(&body.shape.order);
        } else if count > 1 {
            let homes = runtime.map(chunks(count, 1024), |rows| {
                let cells = body.metric.gather(queries.table, &order[rows]);
                let mut probe = G::Probe::default();
                let homes = cells.chunks_exact(body.width()).map(|cells| {
                    self.tree.prepare(cells, &mut probe);
                    let query = Query { cells, probe: &probe };
                    dispatch!(runtime.level(), simd => self.home(simd, &query)) as u64
                });
                Ok(homes.collect::<Vec<_>>())
            })?;
            let homes = homes.iter().flatten().zip(0..);
            let mut keys: Vec<u64> = homes.map(|(home, row)| home << 32 | row).collect();
            keys.sort_unstable();
            order = keys.iter().map(|&key| key as u32).collect();
        }
        Ok(order)
    }

    fn find<C: Collector>(
        &self,
        queries: Table,
        batch: &[u32],
        collectors: &mut [C],
        runtime: &Runtime,
    ) -> Result<Work> {
        let cells = self.tree.body().metric.gather(queries, batch);
        match self.sweep {
            true => self.sweep_batch(&cells, collectors, runtime),
            false => self.walk_batch(&cells, collectors, runtime),
        }
    }
}
