//! The layout of the tree under Gower's distance: the exact data, and the same in 16 bits.

use super::data::{LEAVES_PER_TASK, TreeData};
use super::quantization::Quantization;
use super::topology::Child;
use crate::kernel::lanes::{self, LANES};
use crate::kernel::screen::{Leaves, Plane};
use crate::kernel::{Aligned, dispatch, prefetch};
use crate::{Metric, Result, Runtime, Table, memory};

/// An exact index over the rows of a table.
#[derive(Debug)]
pub struct GowerTree {
    pub(super) data: TreeData,
    pub(super) quantization: Quantization,
    /// By leaf, then plane.
    leaves: Vec<Plane>,
    /// By node, then child: where in `leaves` its planes begin.
    starts: Vec<[usize; LANES]>,
    /// By position: the node above the row, times the lanes, plus the lane of its leaf.
    places: Vec<u32>,
    /// By node, then plane.
    nodes: Vec<Plane>,
    /// By node: whether no row under it has a gap, and no column is asymmetric.
    pub(super) plain: Vec<bool>,
}

impl GowerTree {
    /// Indexes some `rows` of `table`. In the `blanked` columns it takes every level for 0.
    pub fn new(
        metric: &Metric,
        table: Table,
        rows: &[u32],
        blanked: &[usize],
        runtime: &Runtime,
    ) -> Result<Self> {
        let data =
            TreeData::new(metric, table, memory::collect(rows.iter().copied())?, blanked, runtime)?;
        let quantization = Quantization::fit(&data, blanked);
        let (topology, blank) = (&data.topology, Aligned([0; LANES]));

        let mut leaves = memory::filled(blank, topology.leaves.len() * quantization.leaf_planes)?;
        let blocks = leaves.chunks_mut(LEAVES_PER_TASK * quantization.leaf_planes);
        runtime.for_each(topology.leaves.chunks(LEAVES_PER_TASK).zip(blocks), |(leaves, planes)| {
            for (leaf, planes) in leaves.iter().zip(planes.chunks_mut(quantization.leaf_planes)) {
                let cells = data.cells_of(leaf);
                dispatch!(runtime.level(), _simd => quantization.write_leaf(cells, data.width(), planes));
            }
            Ok(())
        })?;

        let mut nodes = memory::filled(blank, topology.nodes.len() * quantization.node_planes)?;
        for (node, planes) in nodes.chunks_mut(quantization.node_planes).enumerate() {
            dispatch!(runtime.level(), _simd => quantization.write_node(data.extents_of(node), planes));
        }
        let complete = |node| data.extents_of(node).iter().all(|extents| extents.gaps == 0);
        let plain =
            (0..topology.nodes.len()).map(|node| !quantization.asymmetric && complete(node));
        let plain = memory::collect(plain)?;
        let starts = memory::collect(topology.nodes.iter().map(|node| {
            let number = |lane| node.children().get(lane).map_or(0, |child: &Child| child.number);
            std::array::from_fn(|lane| number(lane) as usize * quantization.leaf_planes)
        }))?;
        let mut places = memory::zeroed(topology.order.len())?;
        for (node, parts) in topology.nodes.iter().enumerate() {
            for (lane, leaf) in parts.children().iter().enumerate().filter(|each| each.1.is_leaf())
            {
                places[leaf.span()].fill((node * LANES + lane) as u32);
            }
        }
        Ok(Self { data, quantization, leaves, places, starts, nodes, plain })
    }

    /// The indexed rows, leaf after leaf. Rows that stand close in it are alike.
    pub fn order(&self) -> &[u32] {
        &self.data.topology.order
    }

    /// No row of it is further from one of `other`, unless they cannot be compared at all.
    pub fn greatest_distance_to(&self, other: &Self) -> f64 {
        let metric = &self.data.metric;
        let extents = self.data.whole_extents().zip(other.data.whole_extents());
        let (mut costs, mut sure_weight, mut least_weight) = (0.0, 0.0, f64::INFINITY);
        for (term, (a, b)) in metric.terms().iter().zip(extents).filter(|each| !each.0.is_gate()) {
            let ends = [a.low.min(b.low), a.high.max(b.high), f64::NAN];
            let pairs = ends.iter().flat_map(|&a| ends.map(|b| term.compare(a, b).0));
            costs += pairs.filter(|cost| cost.is_finite()).fold(0.0, f64::max);
            let weight = if a.gaps || b.gaps { term.gap_weight } else { term.weight };
            sure_weight += if term.rule.always_counts() { weight } else { 0.0 };
            least_weight = least_weight.min(term.weight);
        }
        costs / metric.denominator(least_weight.max(sure_weight))
    }

    pub fn child_count(&self) -> usize {
        self.data.topology.nodes.len() - 1 + self.data.topology.leaves.len()
    }

    /// Every node but the root, and every leaf, in the order of their ids.
    pub fn children(&self) -> impl Iterator<Item = &Child> {
        self.data.topology.nodes.iter().flat_map(|node| node.children())
    }

    #[inline(always)]
    pub(super) fn leaves_under(&self, node: usize) -> Leaves<'_> {
        let (starts, planes_each) = (&self.starts[node], self.quantization.leaf_planes);
        Leaves { planes: &self.leaves, starts, planes_each, plain: self.plain[node] }
    }

    /// Whether the 16-bit bounds of a node's children hold for any limit.
    #[inline(always)]
    pub(super) fn has_fixed_bounds(&self, node: usize) -> bool {
        self.plain[node] || !(self.quantization.asymmetric || self.quantization.drops_gaps)
    }

    #[inline(always)]
    pub(super) fn has_inner_children(&self, node: usize) -> bool {
        let node = &self.data.topology.nodes[node];
        node.leaves() != lanes::first(node.children().len())
    }

    #[inline(always)]
    pub(super) fn leaf_planes(&self, leaf: &Child) -> &[Plane] {
        &self.leaves[leaf.number as usize * self.quantization.leaf_planes..]
            [..self.quantization.leaf_planes]
    }

    #[inline(always)]
    pub(super) fn node_planes(&self, node: usize) -> &[Plane] {
        let planes = self.quantization.node_planes;
        &self.nodes[node * planes..][..planes]
    }

    /// Asks for what a search from the row at a position reads first.
    pub(super) fn prefetch_around(&self, position: usize) {
        let (node, lane) = self.place_of(position);
        let parts = &self.data.topology.nodes[node];
        let leaf = &parts.children()[lane];
        prefetch(parts.children());
        prefetch(&self.starts[node]);
        prefetch(self.node_planes(node));
        prefetch(self.leaf_planes(leaf));
        prefetch(&self.order()[leaf.span()]);
        prefetch(self.data.cells_of(leaf));
    }

    /// The node above the row at a position, and the lane of its leaf.
    #[inline(always)]
    pub(super) fn place_of(&self, position: usize) -> (usize, usize) {
        (self.places[position] as usize / LANES, self.places[position] as usize % LANES)
    }
}
