//! HDBSCAN (Campello, Moulavi and Sander 2013), stage by stage.

use super::condensed::{CondensedTree, ROOT};
use super::distinct::DistinctRows;
use super::selection::{Selection, select};
use super::spanning::{self, Forest, Reach};
use super::union_find::number_by_first_row;
use super::{dendrogram, edge_order};
use crate::error::require;
use crate::{Metric, Result, Runtime, Table, memory};

/// How many times as far out as its loosest row a cluster takes in new rows.
const WELCOME: f64 = 2.0;

/// Finds clusters as regions of high density, and calls the other rows noise.
///
/// ```
/// use mixdist::hierarchy::Hdbscan;
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let cells = ndarray::array![[0.0, 1.0, 2.0, 20.0, 21.0, 22.0, 90.0]];
/// let (table, runtime) = (Table::new(cells.view())?, Runtime::default());
/// let metric = Metric::fit(table, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
/// let found = Hdbscan::new(3).fit(&metric, table, None, &runtime)?;
/// assert_eq!(found.labels, [0, 0, 0, 1, 1, 1, -1]);
/// # Ok::<(), mixdist::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Hdbscan {
    /// The fewest rows that make a cluster; 2 or more.
    pub min_cluster_size: usize,
    /// A row's core distance is the least that takes in this many rows, itself included.
    pub min_samples: usize,
    /// How to pick among nested clusters.
    pub selection: Selection,
    /// Splits below this distance are not followed.
    pub epsilon: f64,
    /// Whether the whole table may be picked as the one cluster.
    pub allow_single_cluster: bool,
}

/// What [`Hdbscan`] found.
#[derive(Clone, Debug, PartialEq)]
pub struct DensityClusters {
    /// Each row's cluster, numbered by first rows, or −1 for noise.
    pub labels: Vec<i64>,
    /// The density at which each row leaves its cluster, over that at which the cluster ends.
    pub probabilities: Vec<f64>,
    /// Each row's core distance; infinite where too few rows can be compared with it.
    pub core_distances: Vec<f64>,
    /// For each cluster, the mutual reachability up to which a new row belongs to it.
    pub reaches: Vec<f64>,
    /// The rows that took part, in an order that follows from their cells alone.
    pub order: Vec<u32>,
}

impl Hdbscan {
    /// With `min_samples` equal to `min_cluster_size`, and selection by excess of mass.
    pub fn new(min_cluster_size: usize) -> Self {
        Self {
            min_cluster_size,
            min_samples: min_cluster_size,
            selection: Selection::ExcessOfMass,
            epsilon: 0.0,
            allow_single_cluster: false,
        }
    }

    /// Clusters the rows marked in `eligible`, or all. The others are noise.
    ///
    /// Rows with no column in common are not neighbours. Parts that no chain of neighbours joins
    /// meet at a distance of 1, or at that of the last merge if it is greater.
    pub fn fit(
        &self,
        metric: &Metric,
        table: Table,
        eligible: Option<&[bool]>,
        runtime: &Runtime,
    ) -> Result<DensityClusters> {
        let Self { min_cluster_size, min_samples, epsilon, .. } = *self;
        let rows = table.rows();
        require!(min_cluster_size >= 2, "a cluster needs 2 rows or more, not {min_cluster_size}");
        require!((1..=rows).contains(&min_samples), "min_samples must be from 1 to {rows}");
        require!(epsilon >= 0.0, "epsilon must be 0 or more, got {epsilon}");
        spanning::ensure_room(table)?;

        let distinct = DistinctRows::new(metric, table, eligible, |_| true, runtime)?;
        let reach = Reach { min_samples, radius: f64::INFINITY };
        let Forest { edges, cores } = spanning::forest(metric, &distinct, reach, runtime)?;
        let mut edges = dendrogram::by_height(&edges)?;
        dendrogram::connect(&mut edges, distinct.rows.len())?;
        edge_order::order(&mut edges, min_cluster_size, runtime)?;
        let tree = CondensedTree::new(&dendrogram::merges(&edges)?, min_cluster_size)?;
        runtime.check()?;

        let mut core_distances = memory::filled(f64::INFINITY, rows)?;
        for (point, core) in (0..).zip(cores) {
            for observation in distinct.observations(point) {
                core_distances[distinct.rows[observation as usize] as usize] = core;
            }
        }
        self.label(&tree, distinct.rows, core_distances)
    }

    fn label(
        &self,
        CondensedTree { clusters, exits }: &CondensedTree,
        order: Vec<u32>,
        core_distances: Vec<f64>,
    ) -> Result<DensityClusters> {
        let holders = select(clusters, self.selection, self.epsilon, self.allow_single_cluster)?;
        // The root holds every row, so only those that stay to its end count as its own.
        let edge_of = |cluster: u32| match cluster {
            ROOT if self.epsilon > 0.0 => self.epsilon,
            ROOT => clusters[ROOT as usize].death,
            _ => clusters[cluster as usize].birth,
        };
        let mut labels = memory::filled(-1, core_distances.len())?;
        let mut probabilities = memory::zeroed(core_distances.len())?;
        let mut loosest = memory::zeroed::<f64>(clusters.len())?;
        for (&row, exit) in order.iter().zip(exits) {
            let holder = holders[exit.cluster as usize];
            let Some(holder) = holder.filter(|&holder| exit.height <= edge_of(holder)) else {
                continue;
            };
            let death = clusters[holder as usize].death;
            labels[row as usize] = holder.into();
            probabilities[row as usize] =
                if exit.height > death { death / exit.height } else { 1.0 };
            loosest[holder as usize] = exit.height.max(loosest[holder as usize]);
        }
        let reach = |&cluster: &u32| edge_of(cluster).min(WELCOME * loosest[cluster as usize]);
        let reaches =
            memory::collect(number_by_first_row(&mut labels, clusters.len())?.iter().map(reach))?;
        Ok(DensityClusters { labels, probabilities, core_distances, reaches, order })
    }
}
