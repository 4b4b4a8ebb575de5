//! One query's walk through a tree, nearest child first, by bounds that are exact to the bit.

use std::borrow::Borrow;

use super::collect::{Collector, Hit};
use super::data::TreeData;
use super::searcher::{Queries, Work};
use super::topology::Child;
use crate::kernel::lanes::{self, Key, LANES, Lanes};
use crate::kernel::{Simd, dispatch};
use crate::runtime::chunks;
use crate::{Result, Runtime, memory};

/// A tree as one query sees it.
pub trait View {
    /// A cheap stand-in for a row's distance.
    type Key: Key;

    fn data(&self) -> &TreeData;

    /// No row under a child is nearer than its bound, to the bit.
    fn bounds<S: Simd>(&self, simd: S, node: usize) -> [f64; LANES];

    /// A key per row of a leaf, and the rows that are not ruled out otherwise.
    fn keys<S: Simd>(&self, simd: S, leaf: &Child) -> ([Self::Key; LANES], Lanes);

    /// The greatest key that a row within `limit` can have.
    fn threshold(&self, limit: f64) -> Self::Key;

    /// The exact distance to the row at a position, given its key.
    fn distance(&self, position: usize, key: Self::Key) -> f64;

    /// Whether a row at `distance` may have this key.
    fn is_key_of(&self, key: Self::Key, distance: f64) -> bool {
        !distance.is_finite() || key <= self.threshold(distance)
    }
}

/// A node on the way down, with the children that are still to be visited.
struct Frame {
    bounds: [f64; LANES],
    live: Lanes,
    node: usize,
}

impl Frame {
    #[inline(always)]
    fn open<S: Simd>(simd: S, view: &impl View, node: usize) -> Self {
        let live = lanes::first(view.data().topology.nodes[node].children().len());
        Self { bounds: view.bounds(simd, node), live, node }
    }

    /// Takes the nearest child that can hold a row within `limit`, with its bound.
    #[inline(always)]
    fn next<'a, S: Simd>(
        &mut self,
        simd: S,
        data: &'a TreeData,
        limit: f64,
    ) -> Option<(&'a Child, f64)> {
        self.live &= f64::at_most(simd, &self.bounds, limit);
        if self.live == 0 {
            return None;
        }
        let lane = f64::least(simd, &self.bounds, self.live);
        self.live ^= 1 << lane;
        Some((&data.topology.nodes[self.node].children()[lane], self.bounds[lane]))
    }
}

/// Offers each collector every row that it could want.
pub fn walk_each<'c, V: View, C: Collector + 'c>(
    searches: impl Iterator<Item = (impl Borrow<V>, &'c mut C)>,
    work: &mut Work,
    runtime: &Runtime,
) -> Result<()> {
    let (mut stack, mut checked_at) = (Vec::new(), work.leaves);
    for (view, collector) in searches {
        dispatch!(runtime.level(), simd => walk(simd, view.borrow(), collector, &mut stack, work));
        if work.leaves > checked_at + 4096 {
            checked_at = work.leaves;
            runtime.check()?;
        }
    }
    Ok(())
}

#[inline(always)]
fn walk<S: Simd>(
    simd: S,
    view: &impl View,
    collector: &mut impl Collector,
    stack: &mut Vec<Frame>,
    work: &mut Work,
) {
    let mut entering = Some(0);
    loop {
        if let Some(node) = entering.take() {
            work.nodes += 1;
            stack.push(Frame::open(simd, view, node));
        }
        let Some(frame) = stack.last_mut() else { return };
        let limit = collector.limit();
        match frame.next(simd, view.data(), limit.distance) {
            None => drop(stack.pop()),
            // Children of one bound come in the order of their first rows.
            Some((child, distance))
                if !(Hit { distance, row: child.first_row }).precedes(limit) =>
            {
                stack.pop();
            }
            Some((child, _)) if collector.skips(child) => {}
            Some((leaf, bound)) if leaf.is_leaf() => {
                visit(simd, view, leaf, bound, collector, work)
            }
            Some((node, _)) => entering = Some(node.number as usize),
        }
    }
}

/// Offers the rows of a leaf whose keys are low enough. None of them is nearer than `bound`.
#[inline(always)]
pub fn visit<S: Simd, V: View>(
    simd: S,
    view: &V,
    leaf: &Child,
    bound: f64,
    collector: &mut impl Collector,
    work: &mut Work,
) {
    work.leaves += 1;
    let (keys, admitted) = view.keys(simd, leaf);
    let near = V::Key::at_most(simd, &keys, view.threshold(collector.limit().distance));
    let live = admitted & near & lanes::first(leaf.span().len());
    if live != 0 {
        confirm(simd, view, leaf, (&keys, live), bound, collector, work);
    }
}

/// Offers some rows of a leaf, given their keys, at their exact distances.
#[inline(always)]
pub fn confirm<S: Simd, V: View>(
    simd: S,
    view: &V,
    leaf: &Child,
    (keys, live): (&[V::Key; LANES], Lanes),
    bound: f64,
    collector: &mut impl Collector,
    work: &mut Work,
) {
    let mut live = live & collector.wanted(leaf.span());
    let rows = &view.data().topology.order[leaf.span()];
    let ranked = collector.tightens();
    while live != 0 {
        let lane = match ranked && live & (live - 1) != 0 {
            true => V::Key::least(simd, keys, live),
            false => live.trailing_zeros() as usize,
        };
        live ^= 1 << lane;
        let (row, limit) = (rows[lane], collector.limit());
        if ranked && keys[lane] > view.threshold(limit.distance) {
            return;
        }
        if !(Hit { distance: bound, row }).precedes(limit) {
            // Rows ascend within a leaf, so the later ones lose the tie as well.
            live &= lanes::first(lane);
            continue;
        }
        work.distances += 1;
        let distance = view.distance(leaf.span().start + lane, keys[lane]);
        debug_assert!(distance.is_nan() || bound <= distance);
        debug_assert!(view.is_key_of(keys[lane], distance));
        collector.offer(Hit { distance, row });
    }
}

/// The leaf that a walk would most likely visit first.
#[inline(always)]
pub fn start<S: Simd>(simd: S, view: &impl View) -> Child {
    let mut node = 0;
    loop {
        match Frame::open(simd, view, node).next(simd, view.data(), f64::MAX) {
            Some((child, _)) if child.is_leaf() => return *child,
            Some((child, _)) => node = child.number as usize,
            None => return Child::default(),
        }
    }
}

/// All query numbers, with those that are alike together. `start_leaves` is given the cells of some
/// queries, and tells near which position of the tree each belongs.
pub fn by_start(
    data: &TreeData,
    queries: Queries,
    start_leaves: &(dyn Fn(&[f64]) -> Result<Vec<u32>> + Sync),
    runtime: &Runtime,
) -> Result<Vec<u32>> {
    let count = queries.table.rows();
    let mut order = memory::collect(0..count as u32)?;
    if queries.own {
        let mut left_out = memory::filled(true, count)?;
        data.topology.order.iter().for_each(|&row| left_out[row as usize] = false);
        order.retain(|&row| left_out[row as usize]);
        order.extend(&data.topology.order);
    } else if count > 1 {
        let mut keys = memory::zeroed::<u64>(count)?;
        runtime.for_each(chunks(count, 256).zip(keys.chunks_mut(256)), |(rows, keys)| {
            let start_leaves =
                start_leaves(&data.metric.gather(queries.table, &order[rows.clone()])?)?;
            for ((key, start), row) in keys.iter_mut().zip(start_leaves).zip(rows) {
                *key = u64::from(start) << 32 | row as u64;
            }
            Ok(())
        })?;
        keys.sort_unstable();
        order.iter_mut().zip(keys).for_each(|(row, key)| *row = key as u32);
    }
    Ok(order)
}
