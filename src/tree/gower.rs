//! The tree under Gower's distance.

use super::body::{Body, LEAVES_PER_TASK};
use super::coding::Coding;
use super::finder::are_alike;
use super::probe::{BoxOps, Probe, RowOps};
use super::seeker::{Seeker, Shortlists, Stage};
use super::sieve::Sieve;
use super::walk::{View, by_home, walk_each};
use super::{BATCH, Collector, Finder, Hit, NO_ROW, Part, Queries, Work};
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
    pub(super) body: Body,
    pub(super) coding: Coding,
    /// By leaf, then plane.
    leaves: Vec<Plane>,
    /// By node, then child: where in `leaves` its planes begin.
    starts: Vec<[usize; LANES]>,
    /// By position: the node above the row, times the lanes, plus the lane of its leaf.
    homes: Vec<u32>,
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
        let body = Body::new(metric, table, rows, runtime)?;
        let coding = Coding::fit(&body);
        let (shape, blank) = (&body.shape, Aligned([0; LANES]));

        let mut leaves = memory::filled(blank, shape.leaves.len() * coding.leaf_planes)?;
        let blocks = leaves.chunks_mut(LEAVES_PER_TASK * coding.leaf_planes);
        runtime.for_each(shape.leaves.chunks(LEAVES_PER_TASK).zip(blocks), |(leaves, planes)| {
            for (leaf, planes) in leaves.iter().zip(planes.chunks_mut(coding.leaf_planes)) {
                let cells = body.cells_of(leaf);
                dispatch!(runtime.level(), _simd => coding.write_leaf(cells, body.width(), planes));
            }
            Ok(())
        })?;

        let mut nodes = memory::filled(blank, shape.nodes.len() * coding.node_planes)?;
        for (node, planes) in nodes.chunks_mut(coding.node_planes).enumerate() {
            dispatch!(runtime.level(), _simd => coding.write_node(body.extents_of(node), planes));
        }
        let complete = |node| body.extents_of(node).iter().all(|extents| extents.gaps == 0);
        let plain = (0..shape.nodes.len()).map(|node| !coding.asymmetric && complete(node));
        let plain = memory::collect(plain)?;
        let starts = memory::collect(shape.nodes.iter().map(|node| {
            let number = |lane| node.children().get(lane).map_or(0, |child: &Part| child.number);
            std::array::from_fn(|lane| number(lane) as usize * coding.leaf_planes)
        }))?;
        let mut homes = memory::zeroed(shape.order.len())?;
        for (node, parts) in shape.nodes.iter().enumerate() {
            for (lane, leaf) in parts.children().iter().enumerate().filter(|each| each.1.is_leaf())
            {
                homes[leaf.span()].fill((node * LANES + lane) as u32);
            }
        }
        Ok(Self { body, coding, leaves, homes, starts, nodes, plain })
    }

    /// The indexed rows, leaf after leaf. Rows that stand close in it are alike.
    pub fn order(&self) -> &[u32] {
        &self.body.shape.order
    }

    /// Every node but the root, and every leaf, in the order of their ids.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.body.shape.nodes.iter().flat_map(|node| node.children())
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
        Stages { tree: self, first: Stage::Guess, positions: Vec::new() }
            .find(queries, rows, collectors, runtime)
    }

    /// A finder for `queries` that leaves out the stages before `first`.
    pub fn finder(&self, queries: Queries, first: Stage) -> Result<Stages<'_>> {
        let mut positions = Vec::new();
        if queries.own {
            positions = memory::filled(NO_ROW, queries.table.rows())?;
            (0..).zip(self.order()).for_each(|(position, &row)| positions[row as usize] = position);
        }
        Ok(Stages { tree: self, first, positions })
    }

    #[inline(always)]
    pub(super) fn leaves_under(&self, node: usize) -> Leaves<'_> {
        let (starts, planes_each) = (&self.starts[node], self.coding.leaf_planes);
        Leaves { planes: &self.leaves, starts, planes_each, plain: self.plain[node] }
    }

    /// Whether the 16-bit bounds of a node's children hold for any limit.
    #[inline(always)]
    pub(super) fn has_fixed_bounds(&self, node: usize) -> bool {
        self.plain[node] || !(self.coding.asymmetric || self.coding.drops_gaps)
    }

    #[inline(always)]
    pub(super) fn has_inner_children(&self, node: usize) -> bool {
        let node = &self.body.shape.nodes[node];
        node.leaves() != lanes::first(node.children().len())
    }

    #[inline(always)]
    pub(super) fn leaf_planes(&self, leaf: &Part) -> &[Plane] {
        &self.leaves[leaf.number as usize * self.coding.leaf_planes..][..self.coding.leaf_planes]
    }

    /// The steps to each child of a node, and the children that pass the gates.
    #[inline(always)]
    pub(super) fn box_bounds<S: Simd>(
        &self,
        simd: S,
        sight: &Sight,
        boxes: &BoxOps,
        node: usize,
    ) -> (Plane, Lanes) {
        let planes = &self.nodes[node * self.coding.node_planes..][..self.coding.node_planes];
        let (bounds, admitted) = sight.probe.box_test(boxes).bounds(simd, planes);
        (bounds, admitted & lanes::first(self.body.shape.nodes[node].children().len()))
    }

    /// Where a query belongs, unless the gates shut it out on the way.
    #[inline(always)]
    pub(super) fn home<S: Simd>(
        &self,
        simd: S,
        sight: &Sight,
        boxes: &BoxOps,
        work: &mut Work,
    ) -> Option<Home> {
        let own = sight.position.map(|position| self.homes[position] as usize);
        let mut node = own.map_or(0, |home| home / LANES);
        loop {
            work.nodes += 1;
            let (bounds, admitted) = self.box_bounds(simd, sight, boxes, node);
            if admitted == 0 {
                return None;
            }
            let lane = match own {
                Some(home) => home % LANES,
                None => u16::least(simd, &bounds.0, admitted),
            };
            match self.body.shape.nodes[node].children()[lane] {
                leaf if leaf.is_leaf() => {
                    return Some(Home { node, bounds, admitted, nearest: lane });
                }
                child => node = child.number as usize,
            }
        }
    }

    /// Calls `work` with a sight for each query, given their cells one after another.
    fn with_sights<T>(
        &self,
        cells: &[f64],
        runtime: &Runtime,
        work: impl FnOnce(&mut dyn Iterator<Item = Sight>, &mut BoxOps) -> T,
    ) -> T {
        let (coding, metric) = (&self.coding, &self.body.metric);
        let queries = cells.chunks_exact(self.body.width());
        let mut ops = RowOps::with_room(coding, queries.len());
        let mut boxes = BoxOps::with_room(coding, queries.len());
        let mut probes = Vec::with_capacity(queries.len());
        dispatch!(runtime.level(), _simd => for cells in queries.clone() {
            let probe = Probe::new(coding, metric.terms(), cells, &mut ops, &mut boxes);
            probes.push((probe, metric.is_plain(cells)));
        });
        let sight = |(cells, (probe, plain)): (_, (Probe, _))| Sight {
            tree: self,
            cells,
            rows: probe.row_test(coding, &ops),
            probe,
            plain,
            position: None,
        };
        work(&mut queries.zip(probes).map(sight), &mut boxes)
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
        self.with_sights(cells, runtime, |sights, boxes| {
            let mut seekers = Vec::with_capacity(collectors.len());
            let each = sights.zip(positions).zip(collectors).zip(shortlists.each());
            for (((mut sight, &position), collector), list) in each {
                sight.position = position;
                seekers.push(Seeker::new(sight, *collector, list, first));
            }
            let mut work = Work::default();
            for stage in [Stage::Guess, Stage::Sift, Stage::Walk, Stage::Scan] {
                // A row measured on its own takes about as long as ten in a scan.
                let patience = match stage {
                    Stage::Scan => usize::MAX,
                    _ => 128 + self.order().len() / 64,
                };
                let begun = seekers.iter_mut().map(|seeker| seeker.begin(stage, patience));
                match (stage, begun.filter(|&begun| begun).count()) {
                    (_, 0) => continue,
                    (Stage::Guess | Stage::Sift, _) => {
                        let (seekers, work) = (&mut seekers[..], &mut work);
                        Sieve { tree: self, seekers, boxes, work, runtime }.run()?;
                    }
                    (Stage::Scan, QUERIES_WORTH_A_SCAN..) => {
                        self.scan(&mut seekers, &mut work, runtime)?;
                    }
                    _ => {
                        let walkers = seekers.iter_mut().filter(|each| each.is_active());
                        let searches = walkers.map(|each| (&each.sight, &mut each.collector));
                        walk_each::<Sight, _>(searches, &mut work, runtime)?;
                    }
                }
                dispatch!(runtime.level(), simd => for at in 0..=seekers.len() {
                    if let Some(seeker) = seekers.get_mut(at) {
                        seeker.prepare_end();
                    }
                    if let Some(before) = at.checked_sub(1) {
                        seekers[before].end(simd, &mut work);
                    }
                });
            }
            let failure = seekers.into_iter().find_map(|seeker| seeker.collector.failure);
            failure.map_or(Ok(work), Err)
        })
    }

    fn scan(&self, seekers: &mut [Seeker], work: &mut Work, runtime: &Runtime) -> Result<()> {
        let (width, mut tile) = (self.body.width(), Tile::new(&self.body.metric));
        for (rows, cells) in self.order().chunks(LANES).zip(self.body.cells().chunks(LANES * width))
        {
            runtime.check()?;
            dispatch!(runtime.level(), simd => {
                tile.fill_rows(cells.chunks_exact(width));
                let first_row = rows.iter().copied().min().unwrap_or_default();
                let mut distances = [f64::NAN; LANES];
                for seeker in seekers.iter_mut().filter(|each| each.is_active()) {
                    tile.distances(simd, seeker.sight.cells, &mut distances[..rows.len()]);
                    work.distances += rows.len();
                    let limit = seeker.collector.limit().greatest_from(first_row);
                    let mut live = f64::at_most(simd, &distances, limit);
                    while live != 0 {
                        let lane = lanes::pop(&mut live);
                        seeker.collector.offer(Hit { distance: distances[lane], row: rows[lane] });
                    }
                }
            });
        }
        Ok(())
    }
}

/// The node above the leaf in which a query belongs.
pub struct Home {
    pub node: usize,
    /// The steps to each of its children.
    pub bounds: Plane,
    /// Those that pass the gates.
    pub admitted: Lanes,
    /// The lane of that leaf.
    pub nearest: usize,
}

/// Searches a [`GowerTree`].
pub struct Stages<'a> {
    tree: &'a GowerTree,
    first: Stage,
    /// By query, if those are the indexed rows: where it stands in the tree, if anywhere.
    positions: Vec<u32>,
}

impl Stages<'_> {
    fn position(&self, query: u32) -> Option<usize> {
        self.positions.get(query as usize).filter(|&&at| at != NO_ROW).map(|&at| at as usize)
    }

    /// Those of indexed rows are taken from the tree, where they lie together.
    fn cells(&self, queries: Table, batch: &[u32]) -> Vec<f64> {
        let body = &self.tree.body;
        let mut cells = Vec::with_capacity(batch.len() * body.width());
        for &query in batch {
            match self.position(query) {
                Some(position) => cells.extend_from_slice(body.row(position)),
                None => return body.metric.gather(queries, batch),
            }
        }
        cells
    }
}

impl Finder for Stages<'_> {
    fn rows(&self) -> usize {
        self.tree.order().len()
    }

    fn order(&self, queries: Queries, runtime: &Runtime) -> Result<Vec<u32>> {
        let tree = self.tree;
        let homes = |cells: &[f64]| {
            tree.with_sights(cells, runtime, |sights, boxes| {
                let work = &mut Work::default();
                let home = |sight: Sight| {
                    let home =
                        dispatch!(runtime.level(), simd => tree.home(simd, &sight, boxes, work));
                    home.map_or(0, |home| {
                        tree.body.shape.nodes[home.node].children()[home.nearest].number
                    })
                };
                sights.map(home).collect()
            })
        };
        by_home(&tree.body, queries, homes, runtime)
    }

    fn are_alike(&self, queries: Table, a: u32, b: u32) -> bool {
        let bits = |position| self.tree.body.row(position).iter().map(|cell| cell.to_bits());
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
pub struct Sight<'a> {
    pub tree: &'a GowerTree,
    /// In term order.
    pub cells: &'a [f64],
    pub probe: Probe,
    pub rows: RowTest<'a>,
    /// Whether the query is [plain](Metric::is_plain).
    plain: bool,
    /// Where it stands in the tree, if it is an indexed row.
    position: Option<usize>,
}

impl Sight<'_> {
    /// By how much a row's distance, counted as keys are, is likely to exceed its `key` at most.
    #[inline(always)]
    pub fn doubt(&self, key: u16) -> u16 {
        let Coding { rounding, rounding_share, .. } = self.tree.coding;
        let share = (u32::from(key) * u32::from(rounding_share)) >> 16;
        self.probe.slack.saturating_add(rounding).saturating_add(share as u16)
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
                *row = self.tree.body.row(position(entry));
                plain &= self.is_plain_with(row);
            }
            if plain {
                *distances = self.tree.body.metric.plain_distances(self.cells, rows);
                continue;
            }
            for (distance, &entry) in distances.iter_mut().zip(entries) {
                *distance = self.distance(position(entry), 0);
            }
        }
    }

    #[inline(always)]
    fn is_plain_with(&self, row: &[f64]) -> bool {
        self.plain && (self.tree.plain[0] || self.tree.body.metric.is_plain(row))
    }
}

impl View for Sight<'_> {
    type Key = u16;

    #[inline(always)]
    fn body(&self) -> &Body {
        &self.tree.body
    }

    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S, node: usize) -> [f64; LANES] {
        let (metric, extents) = (&self.tree.body.metric, self.tree.body.extents_of(node));
        match self.plain && self.tree.plain[node] {
            true => plain_bounds(simd, metric, self.cells, extents),
            false => any_bounds(simd, metric, self.cells, extents),
        }
    }

    #[inline(always)]
    fn keys<S: Simd>(&self, simd: S, leaf: &Part) -> ([u16; LANES], Lanes) {
        let test = &self.rows;
        let planes = self.tree.leaf_planes(leaf);
        (test.keys(simd, &[planes], self.tree.plain[0])[0].0, test.admitted(simd, planes))
    }

    #[inline(always)]
    fn threshold(&self, limit: f64) -> u16 {
        self.probe.threshold(limit)
    }

    #[inline(always)]
    fn distance(&self, position: usize, _: u16) -> f64 {
        let (metric, row) = (&self.tree.body.metric, self.tree.body.row(position));
        match self.is_plain_with(row) {
            true => metric.plain_distances(self.cells, [row])[0],
            false => metric.distance(self.cells, row),
        }
    }
}
