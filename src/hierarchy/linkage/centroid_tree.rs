//! A tree of the clusters' centroids, for finding a cluster's nearest.
//!
//! A union stays in the lane of its larger part, and widens the boxes above it. So the tree gets
//! looser as clusters merge, and is built anew from time to time.

use super::layout::{Description, Layout};
use crate::kernel::centroids::{Centroid, Plane};
use crate::kernel::dispatch;
use crate::kernel::lanes::{self, Key, LANES, Lanes};
use crate::metric::Term;
use crate::runtime::chunks;
use crate::tree::BATCH;
use crate::tree::topology::Topology;
use crate::{Result, Runtime, Table, memory};

const CLUSTERS_PER_TASK: usize = 1024;

/// A node or a leaf.
#[derive(Clone, Copy, Default)]
struct Block {
    /// Clusters in a leaf, and blocks in a node.
    children: [u32; LANES],
    live: Lanes,
    /// The block above it, and its lane there.
    parent: (u32, u32),
}

pub struct CentroidTree<'a> {
    layout: &'a Layout<'a>,
    /// The nodes, the root first, and then the leaves.
    blocks: Vec<Block>,
    nodes: usize,
    /// By block, then plane.
    planes: Vec<Plane>,
    /// The planes of a block.
    size: usize,
    /// By cluster: its leaf times the lanes, plus its lane.
    places: Vec<usize>,
}

impl<'a> CentroidTree<'a> {
    /// Over some `clusters`, whose numbers ascend. `describe` writes one's centroid.
    pub fn new(
        layout: &'a Layout,
        (clusters, terms): (&[u32], &[Term]),
        describe: &(dyn Fn(u32, &mut Description) + Sync),
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut cells = memory::zeros((terms.len(), clusters.len()))?;
        let tasks = cells.axis_chunks_iter_mut(ndarray::Axis(1), CLUSTERS_PER_TASK);
        runtime.for_each(
            tasks.zip(clusters.chunks(CLUSTERS_PER_TASK)),
            |(mut cells, clusters)| {
                let mut description = Description::default();
                for (mut cells, &cluster) in cells.columns_mut().into_iter().zip(clusters) {
                    describe(cluster, &mut description);
                    cells.iter_mut().zip(&description.cells).for_each(|(cell, &own)| *cell = own);
                }
                Ok(())
            },
        )?;
        let terms = memory::collect(
            terms.iter().enumerate().map(|(column, term)| Term { column, ..*term }),
        )?;
        let topology = Topology::new(
            &terms,
            Table::of(&cells),
            memory::collect(0..clusters.len() as u32)?,
            runtime,
        )?;
        drop(cells);

        let nodes = topology.nodes.len();
        let mut blocks = memory::filled(Block::default(), nodes + topology.leaves.len())?;
        let mut places = memory::zeroed(clusters.last().map_or(0, |&last| last as usize + 1))?;
        for (parent, node) in topology.nodes.iter().enumerate() {
            blocks[parent].live = lanes::first(node.children().len());
            for (lane, child) in node.children().iter().enumerate() {
                let block = child.number as usize + if child.is_leaf() { nodes } else { 0 };
                blocks[parent].children[lane] = block as u32;
                blocks[block].parent = (parent as u32, lane as u32);
            }
        }
        for (number, leaf) in (nodes..).zip(&topology.leaves) {
            blocks[number].live = lanes::first(leaf.span().len());
            for (lane, &at) in topology.order[leaf.span()].iter().enumerate() {
                blocks[number].children[lane] = clusters[at as usize];
                places[clusters[at as usize] as usize] = number * LANES + lane;
            }
        }

        let (size, per_task) = (layout.empty.len(), CLUSTERS_PER_TASK / LANES);
        let mut planes = layout.blocks(blocks.len())?;
        runtime.for_each(
            chunks(blocks.len(), per_task).zip(planes.chunks_mut(per_task * size)),
            |(numbers, planes)| {
                let mut description = Description::default();
                for (number, planes) in numbers.zip(planes.chunks_mut(size)) {
                    let count =
                        if number < nodes { 0 } else { blocks[number].live.count_ones() as usize };
                    for (lane, &cluster) in blocks[number].children[..count].iter().enumerate() {
                        describe(cluster, &mut description);
                        description.include_in(planes, lane);
                    }
                }
                Ok(())
            },
        )?;
        for (number, block) in blocks.iter().enumerate().skip(1).rev() {
            let (above, own) = planes.split_at_mut(number * size);
            let above = &mut above[block.parent.0 as usize * size..][..size];
            for (above, own) in above.iter_mut().zip(own) {
                above.0[block.parent.1 as usize] = lanes::least_of(&own.0);
            }
        }
        Ok(Self { layout, blocks, nodes, planes, size, places })
    }

    /// Clusters with close places are alike.
    pub fn place(&self, cluster: u32) -> usize {
        self.places[cluster as usize]
    }

    pub fn remove(&mut self, cluster: u32) {
        let place = self.place(cluster);
        self.blocks[place / LANES].live &= !(1 << (place % LANES));
    }

    pub fn update(&mut self, cluster: u32, description: &Description) {
        let (mut block, mut lane) = (self.place(cluster) / LANES, self.place(cluster) % LANES);
        for (plane, empty) in self.planes[block * self.size..].iter_mut().zip(&self.layout.empty) {
            plane.0[lane] = *empty;
        }
        loop {
            description.include_in(&mut self.planes[block * self.size..], lane);
            if block == 0 {
                return;
            }
            let (parent, place) = self.blocks[block].parent;
            (block, lane) = (parent as usize, place as usize);
        }
    }

    /// Has each query meet the other clusters whose bounds are within its limit.
    ///
    /// A query first searches the node above its own leaf, which gives it a limit. Then all go
    /// down from the root together, so that a block is fetched once for all of them.
    pub fn search(&self, queries: &mut [impl Query], runtime: &Runtime) -> Result<()> {
        let mut starts = [0; BATCH];
        for (at, start) in starts.iter_mut().enumerate().take(queries.len()) {
            let leaf = self.place(queries[at].owner()) / LANES;
            *start = self.blocks[leaf].parent.0 as usize;
            self.descend(leaf, 1 << at, (queries, &[usize::MAX; BATCH]), runtime)?;
            self.descend(*start, 1 << at, (queries, &[leaf; BATCH]), runtime)?;
        }
        self.descend(0, u64::MAX >> (64 - queries.len()), (queries, &starts), runtime)
    }

    /// For the queries whose bits are set, but for those that are `done` with the block.
    fn descend(
        &self,
        block: usize,
        mut entering: u64,
        (queries, done): (&mut [impl Query], &[usize; BATCH]),
        runtime: &Runtime,
    ) -> Result<()> {
        let Block { children, live, .. } = &self.blocks[block];
        let planes = &self.planes[block * self.size..][..self.size];
        let (mut visits, mut nearest, mut wanted) = (Vec::new(), [f32::INFINITY; LANES], 0);
        dispatch!(runtime.level(), simd => while entering != 0 {
            let at = entering.trailing_zeros() as usize;
            entering &= entering - 1;
            let query = &mut queries[at];
            if done[at] == block {
                continue;
            }
            let bounds = match self.layout.is_ward {
                true => query.centroid().bounds::<_, true>(simd, planes),
                false => query.centroid().bounds::<_, false>(simd, planes),
            };
            let mut near = live & f32::at_most(simd, &bounds, query.limit());
            if block < self.nodes {
                nearest = std::array::from_fn(|lane| lanes::lesser(nearest[lane], bounds[lane]));
                wanted |= near;
                visits.extend((near != 0).then_some((at, bounds)));
                continue;
            }
            while near != 0 {
                let lane = f32::least(simd, &bounds, near);
                query.meet(children[lane], bounds[lane]);
                near &= !(1 << lane) & f32::at_most(simd, &bounds, query.limit());
            }
        });
        if visits.len() > 1 {
            runtime.check()?;
        }
        while wanted != 0 {
            let lane = dispatch!(runtime.level(), simd => f32::least(simd, &nearest, wanted));
            wanted ^= 1 << lane;
            let enters = |(at, bounds): &(usize, [f32; LANES])| {
                u64::from(bounds[lane] <= queries[*at].limit()) << at
            };
            let entering = visits.iter().map(enters).sum();
            if entering != 0 {
                self.descend(children[lane] as usize, entering, (queries, done), runtime)?;
            }
        }
        Ok(())
    }
}

/// One cluster's search for its nearest.
pub trait Query {
    fn owner(&self) -> u32;

    fn centroid(&self) -> &Centroid;

    /// No cluster with a greater bound is wanted.
    fn limit(&self) -> f32;

    /// Is told of a cluster that may be its nearest, or itself.
    fn meet(&mut self, other: u32, bound: f32);
}
