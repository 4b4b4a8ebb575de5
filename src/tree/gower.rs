//! The tree under Gower's distance.

use super::batch::BatchTraversal;
use super::data::{LEAVES_PER_TASK, TreeData};
use super::quantization::Quantization;
use super::quantized_query::{BoxOps, QuantizedQuery, RowOps};
use super::query_state::{QueryState, Shortlists, Stage};
use super::searcher::are_alike;
use super::walk::{View, by_start, walk_each};
use super::{BATCH, Child, Collector, Hit, NO_ROW, Queries, Searcher, Work};
use crate::error::require;
use crate::kernel::boxes::{any_bounds, plain_bounds};
use crate::kernel::lanes::{self, Key, LANES, Lanes};
use crate::kernel::screen::{Leaves, Plane, RowTest};
use crate::kernel::strips::Tile;
use crate::kernel::{Aligned, Simd, dispatch};
use crate::{Metric, Result, Runtime, Table, memory};

/// A scan lays the rows out anew, which pays from this many queries on.
const QUERIES_WORTH_A_SCAN: usize = 4;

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
    start_leaves: Vec<u32>,
    /// By node, then plane.
    nodes: Vec<Plane>,
    /// By node: whether no row under it has a gap, and no column is asymmetric.
    plain: Vec<bool>,
}

impl GowerTree {
    /// Indexes the rows of `table`, or those marked in `eligible`.
    pub fn new(
        metric: &Metric,
        table: Table,
        eligible: Option<&[bool]>,
        runtime: &Runtime,
    ) -> Result<Self> {
        require!(eligible.is_none_or(|e| e.len() == table.rows()), "one mark per row is needed");
        let mut rows = memory::collect(0..table.rows() as u32)?;
        if let Some(eligible) = eligible {
            rows.retain(|&row| eligible[row as usize]);
        }
        let data = TreeData::new(metric, table, rows, runtime)?;
        let quantization = Quantization::fit(&data);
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
        let mut start_leaves = memory::zeroed(topology.order.len())?;
        for (node, parts) in topology.nodes.iter().enumerate() {
            for (lane, leaf) in parts.children().iter().enumerate().filter(|each| each.1.is_leaf())
            {
                start_leaves[leaf.span()].fill((node * LANES + lane) as u32);
            }
        }
        Ok(Self { data, quantization, leaves, start_leaves, starts, nodes, plain })
    }

    /// The indexed rows, leaf after leaf. Rows that stand close in it are alike.
    pub fn order(&self) -> &[u32] {
        &self.data.topology.order
    }

    /// Every node but the root, and every leaf, in the order of their ids.
    pub fn children(&self) -> impl Iterator<Item = &Child> {
        self.data.topology.nodes.iter().flat_map(|node| node.children())
    }

    /// Fills one collector for each of some rows of `queries`, on the calling thread. Batches of
    /// [`BATCH`] rows that are alike go fastest.
    pub fn search(
        &self,
        queries: Table,
        rows: &[u32],
        collectors: &mut [impl Collector],
        runtime: &Runtime,
    ) -> Result<Work> {
        TreeSearcher { tree: self, first: Stage::Rerank, positions: Vec::new() }
            .find(queries, rows, collectors, runtime)
    }

    /// A searcher for `queries` that leaves out the stages before `first`.
    pub fn searcher(&self, queries: Queries, first: Stage) -> Result<TreeSearcher<'_>> {
        let mut positions = Vec::new();
        if queries.own {
            positions = memory::filled(NO_ROW, queries.table.rows())?;
            (0..).zip(self.order()).for_each(|(position, &row)| positions[row as usize] = position);
        }
        Ok(TreeSearcher { tree: self, first, positions })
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

    /// The steps to each child of a node, and the children that pass the gates.
    #[inline(always)]
    pub(super) fn box_bounds<S: Simd>(
        &self,
        simd: S,
        view: &QueryView,
        boxes: &BoxOps,
        node: usize,
    ) -> (Plane, Lanes) {
        let planes =
            &self.nodes[node * self.quantization.node_planes..][..self.quantization.node_planes];
        let (bounds, admitted) = view.quantized.box_test(boxes).bounds(simd, planes);
        (bounds, admitted & lanes::first(self.data.topology.nodes[node].children().len()))
    }

    /// Where a query belongs, unless the gates shut it out on the way.
    #[inline(always)]
    pub(super) fn start<S: Simd>(
        &self,
        simd: S,
        view: &QueryView,
        boxes: &BoxOps,
        work: &mut Work,
    ) -> Option<StartNode> {
        let own = view.position.map(|position| self.start_leaves[position] as usize);
        let mut node = own.map_or(0, |start| start / LANES);
        loop {
            work.nodes += 1;
            let (bounds, admitted) = self.box_bounds(simd, view, boxes, node);
            if admitted == 0 {
                return None;
            }
            let lane = match own {
                Some(start) => start % LANES,
                None => u16::least(simd, &bounds.0, admitted),
            };
            match self.data.topology.nodes[node].children()[lane] {
                leaf if leaf.is_leaf() => {
                    return Some(StartNode { node, bounds, admitted, nearest: lane });
                }
                child => node = child.number as usize,
            }
        }
    }

    /// Calls `work` with a view for each query, given their cells one after another.
    fn with_views<T>(
        &self,
        cells: &[f64],
        runtime: &Runtime,
        work: impl FnOnce(&mut dyn Iterator<Item = QueryView>, &mut BoxOps) -> T,
    ) -> T {
        let (quantization, metric) = (&self.quantization, &self.data.metric);
        let queries = cells.chunks_exact(self.data.width());
        let mut ops = RowOps::with_room(quantization, queries.len());
        let mut boxes = BoxOps::with_room(quantization, queries.len());
        let mut quantized_queries = Vec::with_capacity(queries.len());
        dispatch!(runtime.level(), _simd => for cells in queries.clone() {
            let quantized = QuantizedQuery::new(quantization, metric.terms(), cells, &mut ops, &mut boxes);
            quantized_queries.push((quantized, metric.is_plain(cells)));
        });
        let view = |(cells, (quantized, plain)): (_, (QuantizedQuery, _))| QueryView {
            tree: self,
            cells,
            rows: quantized.row_test(quantization, &ops),
            quantized,
            plain,
            position: None,
        };
        work(&mut queries.zip(quantized_queries).map(view), &mut boxes)
    }

    fn fill(
        &self,
        cells: &[f64],
        positions: &[Option<usize>],
        collectors: &mut [&mut dyn Collector],
        first: Stage,
        runtime: &Runtime,
    ) -> Result<Work> {
        let mut shortlists = Shortlists::new(collectors.iter().map(|each| each.expects()));
        self.with_views(cells, runtime, |views, boxes| {
            let mut queries = Vec::with_capacity(collectors.len());
            let each = views.zip(positions).zip(collectors).zip(shortlists.each());
            for (((mut view, &position), collector), list) in each {
                view.position = position;
                queries.push(QueryState::new(view, *collector, list, first));
            }
            let mut work = Work::default();
            for stage in [Stage::Rerank, Stage::Filter, Stage::Exact, Stage::BruteForce] {
                // A row measured on its own takes about as long as ten in a scan.
                let budget = match stage {
                    Stage::BruteForce => usize::MAX,
                    _ => 128 + self.order().len() / 64,
                };
                let begun = queries.iter_mut().map(|query| query.begin(stage, budget));
                match (stage, begun.filter(|&begun| begun).count()) {
                    (_, 0) => continue,
                    (Stage::Rerank | Stage::Filter, _) => {
                        let (queries, work) = (&mut queries[..], &mut work);
                        BatchTraversal { tree: self, queries, boxes, work, runtime }.run()?;
                    }
                    (Stage::BruteForce, QUERIES_WORTH_A_SCAN..) => {
                        self.scan(&mut queries, &mut work, runtime)?;
                    }
                    _ => {
                        let walkers = queries.iter_mut().filter(|each| each.is_active());
                        let searches = walkers.map(|each| (&each.view, &mut each.collector));
                        walk_each::<QueryView, _>(searches, &mut work, runtime)?;
                    }
                }
                dispatch!(runtime.level(), simd => for at in 0..=queries.len() {
                    if let Some(query) = queries.get_mut(at) {
                        query.prepare_end();
                    }
                    if let Some(before) = at.checked_sub(1) {
                        queries[before].end(simd, &mut work);
                    }
                });
            }
            let failure = queries.into_iter().find_map(|query| query.collector.failure);
            failure.map_or(Ok(work), Err)
        })
    }

    fn scan(&self, queries: &mut [QueryState], work: &mut Work, runtime: &Runtime) -> Result<()> {
        let (width, mut tile) = (self.data.width(), Tile::new(&self.data.metric));
        for (rows, cells) in self.order().chunks(LANES).zip(self.data.cells().chunks(LANES * width))
        {
            runtime.check()?;
            dispatch!(runtime.level(), simd => {
                tile.fill_rows(cells.chunks_exact(width));
                let first_row = rows.iter().copied().min().unwrap_or_default();
                let mut distances = [f64::NAN; LANES];
                for query in queries.iter_mut().filter(|each| each.is_active()) {
                    tile.distances(simd, query.view.cells, &mut distances[..rows.len()]);
                    work.distances += rows.len();
                    let limit = query.collector.limit().greatest_from(first_row);
                    let mut live = f64::at_most(simd, &distances, limit);
                    while live != 0 {
                        let lane = lanes::pop(&mut live);
                        query.collector.offer(Hit { distance: distances[lane], row: rows[lane] });
                    }
                }
            });
        }
        Ok(())
    }
}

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

/// Searches a [`GowerTree`].
pub struct TreeSearcher<'a> {
    tree: &'a GowerTree,
    first: Stage,
    /// By query, if those are the indexed rows: where it stands in the tree, if anywhere.
    positions: Vec<u32>,
}

impl TreeSearcher<'_> {
    fn position(&self, query: u32) -> Option<usize> {
        self.positions.get(query as usize).filter(|&&at| at != NO_ROW).map(|&at| at as usize)
    }

    /// Those of indexed rows are taken from the tree, where they lie together.
    fn cells(&self, queries: Table, batch: &[u32]) -> Vec<f64> {
        let data = &self.tree.data;
        let mut cells = Vec::with_capacity(batch.len() * data.width());
        for &query in batch {
            match self.position(query) {
                Some(position) => cells.extend_from_slice(data.row(position)),
                None => return data.metric.gather(queries, batch),
            }
        }
        cells
    }
}

impl Searcher for TreeSearcher<'_> {
    fn rows(&self) -> usize {
        self.tree.order().len()
    }

    fn order(&self, queries: Queries, runtime: &Runtime) -> Result<Vec<u32>> {
        let tree = self.tree;
        let start_leaves = |cells: &[f64]| {
            tree.with_views(cells, runtime, |views, boxes| {
                let work = &mut Work::default();
                let start = |view: QueryView| {
                    let start =
                        dispatch!(runtime.level(), simd => tree.start(simd, &view, boxes, work));
                    start.map_or(0, |start| {
                        tree.data.topology.nodes[start.node].children()[start.nearest].number
                    })
                };
                views.map(start).collect()
            })
        };
        by_start(&tree.data, queries, start_leaves, runtime)
    }

    fn are_alike(&self, queries: Table, a: u32, b: u32) -> bool {
        let bits = |position| self.tree.data.row(position).iter().map(|cell| cell.to_bits());
        match self.position(a).zip(self.position(b)) {
            Some((a, b)) => bits(a).eq(bits(b)),
            None => are_alike(queries, a, b),
        }
    }

    fn find<C: Collector>(
        &self,
        queries: Table,
        batch: &[u32],
        collectors: &mut [C],
        runtime: &Runtime,
    ) -> Result<Work> {
        let batches = batch.chunks(BATCH).zip(collectors.chunks_mut(BATCH));
        let work = batches.map(|(batch, collectors)| {
            let cells = self.cells(queries, batch);
            // Behind a pointer, so that the search is compiled once for all kinds of collector.
            let mut collectors: Vec<_> =
                collectors.iter_mut().map(|each| each as &mut dyn Collector).collect();
            let positions = batch.iter().map(|&query| self.position(query));
            self.tree.fill(
                &cells,
                &positions.collect::<Vec<_>>(),
                &mut collectors,
                self.first,
                runtime,
            )
        });
        work.sum()
    }
}

/// The tree as one query sees it.
pub struct QueryView<'a> {
    pub tree: &'a GowerTree,
    /// In term order.
    pub cells: &'a [f64],
    pub quantized: QuantizedQuery,
    pub rows: RowTest<'a>,
    /// Whether the query is [plain](Metric::is_plain).
    plain: bool,
    /// Where it stands in the tree, if it is an indexed row.
    position: Option<usize>,
}

impl QueryView<'_> {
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
        match self.plain && self.tree.plain[node] {
            true => plain_bounds(simd, metric, self.cells, extents),
            false => any_bounds(simd, metric, self.cells, extents),
        }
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
