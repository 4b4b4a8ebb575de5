//! The clusters at one stage, and the merges that led to it.
//!
//! A cluster goes by the number of one of its points. The larger of two keeps its number, and the
//! other's points are appended to its own: so what was summed over its first points stays true.

use super::criterion::{Criterion, Mass};
use crate::hierarchy::dendrogram::Edge;
use crate::hierarchy::distinct::DistinctRows;
use crate::hierarchy::union_find::UnionFind;
use crate::{Metric, Result, memory};

struct Cluster {
    /// Empty once it has been absorbed.
    points: Vec<u32>,
    mass: Mass,
    /// Of its last merge.
    height: f64,
    observation: u32,
}

pub struct Clusters {
    pub criterion: Criterion,
    all: Vec<Cluster>,
    sets: UnionFind,
    count: usize,
    edges: Vec<Edge>,
}

impl Clusters {
    /// One cluster per point, with its copies merged.
    pub fn new(metric: &Metric, distinct: &DistinctRows, criterion: Criterion) -> Result<Self> {
        let count = distinct.len();
        let mut edges = memory::with_capacity(distinct.rows.len())?;
        let mut all = memory::with_capacity(count)?;
        for point in 0..count as u32 {
            let (observations, apart) =
                (distinct.observations(point), distinct.distance_of_copies(metric, point));
            let (observation, height) = (observations.start, criterion.height(apart));
            let mass = Mass::of_copies(observations.len(), apart);
            edges.extend(observations.skip(1).map(|b| Edge { a: observation, b, height }));
            all.push(Cluster { points: memory::collect([point])?, mass, height, observation });
        }
        Ok(Self { criterion, all, sets: UnionFind::new(count)?, count, edges })
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Their numbers, ascending.
    pub fn numbers(&self) -> Result<Vec<u32>> {
        memory::collect((0..self.all.len() as u32).filter(|&at| self.is_live(at)))
    }

    /// Whether it has not been absorbed.
    pub fn is_live(&self, cluster: u32) -> bool {
        !self.points(cluster).is_empty()
    }

    pub fn points(&self, cluster: u32) -> &[u32] {
        &self.all[cluster as usize].points
    }

    pub fn mass(&self, cluster: u32) -> Mass {
        self.all[cluster as usize].mass
    }

    /// The cluster that now holds an earlier one.
    pub fn holder(&mut self, cluster: u32) -> u32 {
        self.sets.root(cluster)
    }

    /// Merges two clusters, and returns the number of the union.
    pub fn merge(&mut self, a: u32, b: u32, distance: f64) -> Result<u32> {
        let kept = self.sets.unite(a, b);
        let absorbed = &mut self.all[if kept == a { b } else { a } as usize];
        let absorbed = Cluster { points: std::mem::take(&mut absorbed.points), ..*absorbed };
        let union = &mut self.all[kept as usize];
        memory::reserve(&mut union.points, absorbed.points.len())?;
        union.points.extend(absorbed.points);
        union.mass = union.mass.with(absorbed.mass, distance);
        // Rounding must not put a merge below those that it builds on.
        union.height = self.criterion.height(distance).max(union.height).max(absorbed.height);
        self.edges.push(Edge {
            a: union.observation,
            b: absorbed.observation,
            height: union.height,
        });
        self.count -= 1;
        Ok(kept)
    }

    /// One edge between observations for each merge so far.
    pub fn into_edges(self) -> Vec<Edge> {
        self.edges
    }
}
