//! The tree under Euclidean distance.

use ndarray::ArrayViewMut2;

use super::answer::{KNearest, Neighbors, Question};
use super::radius::{Radius, Ragged};
use crate::error::require;
use crate::kernel::boxes::{euclidean_bounds, squared_distances};
use crate::kernel::lanes::{LANES, Lanes};
use crate::kernel::strips::Strip;
use crate::kernel::{Aligned, Simd, dispatch};
use crate::tree::data::{LEAVES_PER_TASK, TreeData};
use crate::tree::walk::{self, View};
use crate::tree::{Child, Collector, Queries, Searcher, TRIAL_QUERIES, Work};
use crate::{Column, Kind, Metric, Missing, Result, Runtime, Table, memory};

/// Squares of larger coordinates could overflow.
const MAX_COORDINATE: f64 = 1e150;

/// A node of a [`BallTree`].
#[derive(Clone, Debug)]
pub struct Ball {
    /// 0 for the root.
    pub depth: usize,
    /// The number of points under the node.
    pub points: usize,
    /// Their mean.
    pub centre: Vec<f64>,
    /// The distance of the furthest from the centre.
    pub radius: f64,
}

/// An exact Euclidean index. Each node is bounded by a ball and by a box.
///
/// ```
/// use mixdist::{Runtime, Table, neighbors::BallTree};
///
/// let (points, query) = (ndarray::array![[0.0, 3.0], [0.0, 4.0]], ndarray::array![[6.0], [8.0]]);
/// let runtime = Runtime::default();
/// let tree = BallTree::new(Table::new(points.view())?, &runtime)?;
/// let nearest = tree.nearest(Table::new(query.view())?, 2, &runtime)?;
/// assert_eq!(nearest.distances, ndarray::array![[5.0, 10.0]]);
/// # Ok::<(), mixdist::Error>(())
/// ```
#[derive(Debug)]
pub struct BallTree {
    data: TreeData,
    /// By leaf, then dimension.
    strips: Vec<Strip>,
    /// By node, then dimension.
    centres: Vec<[f64; LANES]>,
    radii: Vec<[f64; LANES]>,
}

fn require_coordinates(points: Table) -> Result<()> {
    for dimension in 0..points.columns() {
        for (point, value) in points.column(dimension).iter().enumerate() {
            require!(
                value.abs() <= MAX_COORDINATE,
                "point {point} has {value:e} in dimension {dimension}; \
                 coordinates must be numbers within ±{MAX_COORDINATE:e}"
            );
        }
    }
    Ok(())
}

#[inline(always)]
fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + (a - b) * (a - b))
}

/// The ball around the mean of some points, given one after another.
fn enclose(cells: &[f64], dimensions: usize, depth: usize) -> Ball {
    let points = cells.chunks_exact(dimensions);
    let mut centre = vec![0.0; dimensions];
    for point in points.clone() {
        centre.iter_mut().zip(point).for_each(|(sum, value)| *sum += value);
    }
    centre.iter_mut().for_each(|sum| *sum /= points.len() as f64);
    let squares = points.clone().map(|point| squared_distance(point, &centre));
    Ball { depth, points: points.len(), radius: squares.fold(0.0, f64::max).sqrt(), centre }
}

impl BallTree {
    /// Indexes the rows of `points`.
    pub fn new(points: Table, runtime: &Runtime) -> Result<Self> {
        let dimensions = points.columns();
        require!(points.rows() > 0 && dimensions > 0, "a BallTree needs at least one point");
        require_coordinates(points)?;
        // The build cuts where an unweighted metric sees the greatest spread.
        let axis = Column {
            kind: Kind::Numeric,
            weight: 1.0,
            low: 0.0,
            range: 1.0,
            levels: 0,
            expected: 0.0,
            median: f64::NAN,
        };
        let axes = Metric::new(vec![axis; dimensions], Missing::Skip)?;
        let data =
            TreeData::new(&axes, points, memory::collect(0..points.rows() as u32)?, &[], runtime)?;

        let leaves = &data.topology.leaves;
        let mut strips = memory::filled(Aligned([0.0; LANES]), leaves.len() * dimensions)?;
        let tasks =
            leaves.chunks(LEAVES_PER_TASK).zip(strips.chunks_mut(LEAVES_PER_TASK * dimensions));
        runtime.for_each(tasks, |(leaves, strips)| {
            for (leaf, strips) in leaves.iter().zip(strips.chunks_mut(dimensions)) {
                for (lane, point) in data.cells_of(leaf).chunks_exact(dimensions).enumerate() {
                    for (strip, &value) in strips.iter_mut().zip(point) {
                        strip.0[lane] = value;
                    }
                }
            }
            Ok(())
        })?;

        let nodes = &data.topology.nodes;
        let mut centres = memory::filled([0.0; LANES], nodes.len() * dimensions)?;
        let radii =
            runtime.map(nodes.iter().zip(centres.chunks_mut(dimensions)), |(node, centres)| {
                let mut radii = [0.0; LANES];
                for (lane, child) in node.children().iter().enumerate() {
                    let ball = enclose(data.cells_of(child), dimensions, 0);
                    radii[lane] = ball.radius;
                    centres
                        .iter_mut()
                        .zip(ball.centre)
                        .for_each(|(lanes, value)| lanes[lane] = value);
                }
                Ok(radii)
            })?;
        Ok(Self { data, strips, centres, radii })
    }

    /// The `k` nearest indexed points to each of `points`.
    pub fn nearest(&self, points: Table, k: usize, runtime: &Runtime) -> Result<Neighbors> {
        Neighbors::filled_by((points.rows(), k), |distances, indices| {
            self.nearest_into(points, distances, indices, runtime)
        })
    }

    /// [`Self::nearest`], written to two arrays of shape (points, k).
    pub fn nearest_into(
        &self,
        points: Table,
        distances: ArrayViewMut2<f64>,
        indices: ArrayViewMut2<i64>,
        runtime: &Runtime,
    ) -> Result<Work> {
        self.ask(KNearest::new(Queries::new(points), distances, indices, None)?, points, runtime)
    }

    /// The indexed points within `radius` of each of `points`, inclusive.
    pub fn within(&self, points: Table, radius: f64, runtime: &Runtime) -> Result<Ragged> {
        self.ask(Radius::new(radius)?, points, runtime)
    }

    fn ask<Q: Question>(&self, question: Q, points: Table, runtime: &Runtime) -> Result<Q::Answer> {
        let (found, needed) = (points.columns(), self.data.width());
        require!(found == needed, "a point has {found} coordinates, but the tree has {needed}");
        require_coordinates(points)?;
        let queries = Queries::new(points);
        // A few queries walk, and all sweep unless that pruned enough.
        let walker = Traversal { tree: self, sweeps: false };
        let trials = TRIAL_QUERIES.min(points.rows() / 16);
        let trial = |step: usize| {
            let row = (step * points.rows() / trials) as u32;
            walker.find(points, &[row], &mut [question.collector(queries, row)], runtime)
        };
        let work: Work = (0..trials).map(trial).sum::<Result<_>>()?;
        // In units of one leaf of a sweep, which finds its leaves in the cache.
        let sweeps =
            2 * work.leaves + 5 * work.nodes > trials * (self.data.topology.leaves.len() + 256);
        question.answer(&Traversal { sweeps, ..walker }, queries, runtime)
    }

    /// The nodes down to `max_depth`, each before its children.
    pub fn balls(&self, max_depth: usize) -> Vec<Ball> {
        let mut balls = vec![enclose(self.data.cells(), self.data.width(), 0)];
        let children = |node: u32, depth: usize| {
            let children = self.data.topology.nodes[node as usize].children().iter().rev();
            children.filter(move |_| depth <= max_depth).map(move |child| (child, depth))
        };
        let mut pending: Vec<(&Child, usize)> = Vec::new();
        if self.data.topology.leaves.len() > 1 {
            pending.extend(children(0, 1));
        }
        while let Some((child, depth)) = pending.pop() {
            balls.push(enclose(self.data.cells_of(child), self.data.width(), depth));
            if !child.is_leaf() {
                pending.extend(children(child.number, depth + 1));
            }
        }
        balls
    }
}

/// The tree as one point sees it.
struct PointView<'a> {
    tree: &'a BallTree,
    point: &'a [f64],
}

impl View for PointView<'_> {
    type Key = f64;

    #[inline(always)]
    fn data(&self) -> &TreeData {
        &self.tree.data
    }

    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S, node: usize) -> [f64; LANES] {
        let BallTree { data, centres, radii, .. } = self.tree;
        let centres = &centres[node * data.width()..];
        euclidean_bounds(simd, self.point, data.extents_of(node), centres, &radii[node])
    }

    #[inline(always)]
    fn keys<S: Simd>(&self, simd: S, leaf: &Child) -> ([f64; LANES], Lanes) {
        let strip = &self.tree.strips[leaf.number as usize * self.point.len()..];
        (squared_distances(simd, self.point, strip), Lanes::MAX)
    }

    #[inline(always)]
    fn threshold(&self, limit: f64) -> f64 {
        // Several squares share one rounded root.
        (limit * limit * (1.0 + 8.0 * f64::EPSILON) + f64::MIN_POSITIVE).min(f64::MAX)
    }

    #[inline(always)]
    fn distance(&self, _: usize, square: f64) -> f64 {
        square.sqrt()
    }
}

/// Searches a [`BallTree`].
struct Traversal<'a> {
    tree: &'a BallTree,
    /// Pass over all leaves instead of walking: faster where the bounds prune little.
    sweeps: bool,
}

impl Traversal<'_> {
    fn views<'a>(&'a self, cells: &'a [f64]) -> impl Iterator<Item = PointView<'a>> {
        cells.chunks_exact(self.tree.data.width()).map(|point| PointView { tree: self.tree, point })
    }
}

fn start(view: PointView, runtime: &Runtime) -> u32 {
    dispatch!(runtime.level(), simd => walk::start(simd, &view).number)
}

impl<C: Collector> Searcher<C> for Traversal<'_> {
    fn rows(&self) -> usize {
        self.tree.data.topology.order.len()
    }

    fn order(&self, queries: Queries, runtime: &Runtime) -> Result<Vec<u32>> {
        let start_leaves =
            |cells: &[f64]| Ok(self.views(cells).map(|view| start(view, runtime)).collect());
        walk::by_start(&self.tree.data, queries, &start_leaves, runtime)
    }

    fn find(
        &self,
        queries: Table,
        batch: &[u32],
        collectors: &mut [C],
        runtime: &Runtime,
    ) -> Result<Work> {
        let (cells, mut work) = (self.tree.data.metric.gather(queries, batch)?, Work::default());
        if !self.sweeps {
            let searches = self.views(&cells).zip(collectors);
            return walk::walk_each::<PointView, C>(searches, &mut work, runtime).map(|()| work);
        }
        // Starting among the batch's own neighbours tightens the limits early.
        let first = self.views(&cells).next().map_or(0, |view| start(view, runtime));
        let (before, after) = self.tree.data.topology.leaves.split_at(first as usize);
        for leaves in after.chunks(LEAVES_PER_TASK).chain(before.rchunks(LEAVES_PER_TASK)) {
            runtime.check()?;
            dispatch!(runtime.level(), simd => for leaf in leaves {
                for (view, collector) in self.views(&cells).zip(&mut *collectors) {
                    walk::visit(simd, &view, leaf, 0.0, collector, &mut work);
                }
            });
        }
        Ok(work)
    }
}
