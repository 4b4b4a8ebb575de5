//! One query against the tree: its bounds, its keys and its distances.

use super::data::TreeData;
use super::gower::GowerTree;
use super::quantization::Quantization;
use super::quantized_query::{BoxOps, QuantizedQuery, RowOps};
use super::searcher::Work;
use super::topology::Child;
use super::walk::View;
use crate::kernel::boxes::{any_bounds, plain_bounds};
use crate::kernel::lanes::{self, Key, LANES, Lanes};
use crate::kernel::screen::{Op, Plane, RowTest};
use crate::kernel::{Simd, dispatch};
use crate::{Result, Runtime, memory};

/// The node above the leaf in which a query belongs.
pub struct StartNode {
    pub node: usize,
    /// The steps to each of its children.
    pub bounds: Plane,
    /// Those that pass the gates.
    pub admitted: Lanes,
    /// The lane of that leaf.
    pub nearest: usize,
}

/// The tree as one query sees it.
pub struct QueryView<'a> {
    pub tree: &'a GowerTree,
    /// In term order.
    pub cells: &'a [f64],
    pub quantized: QuantizedQuery,
    pub rows: RowTest<'a>,
    /// Whether the query is [plain](crate::Metric::is_plain).
    plain: bool,
    /// Where it stands in the tree, if it is an indexed row.
    pub position: Option<usize>,
}

/// Calls `work` with a view for each query, given their cells one after another.
pub fn with_views<T>(
    tree: &GowerTree,
    cells: &[f64],
    runtime: &Runtime,
    work: impl FnOnce(Vec<QueryView>, &mut BoxOps) -> Result<T>,
) -> Result<T> {
    let (quantization, metric) = (&tree.quantization, &tree.data.metric);
    let queries = cells.chunks_exact(tree.data.width());
    // A cell takes a few operations of each sort, in lists that grow by doubling.
    memory::probe(cells.len() * 12 * size_of::<Op>())?;
    let mut ops = RowOps::with_room(quantization, queries.len());
    let mut boxes = BoxOps::with_room(quantization, queries.len());
    let mut prepared = Vec::with_capacity(queries.len());
    dispatch!(runtime.level(), _simd => for cells in queries {
        let query = QuantizedQuery::new(quantization, metric.terms(), cells, &mut ops, &mut boxes);
        prepared.push((cells, query, metric.is_plain(cells)));
    });
    let views = prepared.into_iter().map(|(cells, quantized, plain)| {
        let rows = quantized.row_test(quantization, &ops);
        QueryView { tree, cells, rows, quantized, plain, position: None }
    });
    work(views.collect(), &mut boxes)
}

impl QueryView<'_> {
    /// The steps to each child of a node, and the children that pass the gates.
    #[inline(always)]
    pub fn box_bounds<S: Simd>(&self, simd: S, boxes: &BoxOps, node: usize) -> (Plane, Lanes) {
        let planes = self.tree.node_planes(node);
        let (bounds, admitted) = self.quantized.box_test(boxes).bounds(simd, planes);
        debug_assert!(self.bounds_hold(node, &|lane, distance| {
            let most = self.threshold(distance).saturating_add(self.quantized.slack);
            admitted >> lane & 1 == 1
                && (bounds.0[lane] <= most || !self.tree.has_fixed_bounds(node))
        }));
        (bounds, admitted & lanes::first(self.tree.data.topology.nodes[node].children().len()))
    }

    /// Whether `holds` is true of each child's lane and its first row's distance, if that is finite.
    fn bounds_hold(&self, node: usize, holds: &dyn Fn(usize, f64) -> bool) -> bool {
        let children = self.tree.data.topology.nodes[node].children().iter();
        let distances = children.map(|child| self.distance(child.span().start, 0));
        distances.enumerate().all(|(lane, distance)| !distance.is_finite() || holds(lane, distance))
    }

    /// Where the query belongs, unless the gates shut it out on the way.
    #[inline(always)]
    pub fn start<S: Simd>(&self, simd: S, boxes: &BoxOps, work: &mut Work) -> Option<StartNode> {
        let own = self.position.map(|position| self.tree.place_of(position));
        let mut node = own.map_or(0, |(node, _)| node);
        loop {
            work.nodes += 1;
            let (bounds, admitted) = self.box_bounds(simd, boxes, node);
            if admitted == 0 {
                return None;
            }
            let nearest = match own {
                Some((_, lane)) => lane,
                None => u16::least(simd, &bounds.0, admitted),
            };
            match self.tree.data.topology.nodes[node].children()[nearest] {
                leaf if leaf.is_leaf() => {
                    return Some(StartNode { node, bounds, admitted, nearest });
                }
                child => node = child.number as usize,
            }
        }
    }

    /// By how much a row's distance, counted as keys are, is likely to exceed its `key` at most.
    #[inline(always)]
    pub fn error_bound(&self, key: u16) -> u16 {
        let Quantization { rounding, rounding_share, .. } = self.tree.quantization;
        let share = (u32::from(key) * u32::from(rounding_share)) >> 16;
        self.quantized.slack.saturating_add(rounding).saturating_add(share as u16)
    }

    /// The exact distances to the rows at the positions in the low halves of `entries`.
    #[inline(always)]
    pub fn measure(&self, entries: &[u64], distances: &mut [f64; LANES]) {
        const SIDE_BY_SIDE: usize = 4;
        let position = |entry: u64| entry as u32 as usize;
        let groups = entries.chunks(SIDE_BY_SIDE).zip(distances.as_chunks_mut::<SIDE_BY_SIDE>().0);
        for (entries, distances) in groups {
            let (mut rows, mut plain) = ([self.cells; SIDE_BY_SIDE], true);
            for (row, &entry) in rows.iter_mut().zip(entries) {
                *row = self.tree.data.row(position(entry));
                plain &= self.is_plain_with(row);
            }
            if plain {
                *distances = self.tree.data.metric.plain_distances(self.cells, rows);
                continue;
            }
            for (distance, &entry) in distances.iter_mut().zip(entries) {
                *distance = self.distance(position(entry), 0);
            }
        }
    }

    #[inline(always)]
    fn is_plain_with(&self, row: &[f64]) -> bool {
        self.plain && (self.tree.plain[0] || self.tree.data.metric.is_plain(row))
    }
}

impl View for QueryView<'_> {
    type Key = u16;

    #[inline(always)]
    fn data(&self) -> &TreeData {
        &self.tree.data
    }

    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S, node: usize) -> [f64; LANES] {
        let (metric, extents) = (&self.tree.data.metric, self.tree.data.extents_of(node));
        let bounds = match self.plain && self.tree.plain[node] {
            true => plain_bounds(simd, metric, self.cells, extents),
            false => any_bounds(simd, metric, self.cells, extents),
        };
        debug_assert!(self.bounds_hold(node, &|lane, distance| bounds[lane] <= distance));
        bounds
    }

    #[inline(always)]
    fn keys<S: Simd>(&self, simd: S, leaf: &Child) -> ([u16; LANES], Lanes) {
        let test = &self.rows;
        let planes = self.tree.leaf_planes(leaf);
        (test.keys(simd, &[planes], self.tree.plain[0])[0].0, test.admitted(simd, planes))
    }

    #[inline(always)]
    fn threshold(&self, limit: f64) -> u16 {
        self.quantized.threshold(limit)
    }

    #[inline(always)]
    fn distance(&self, position: usize, _: u16) -> f64 {
        let (metric, row) = (&self.tree.data.metric, self.tree.data.row(position));
        match self.is_plain_with(row) {
            true => metric.plain_distances(self.cells, [row])[0],
            false => metric.distance(self.cells, row),
        }
    }
}
