//! The condensed tree: a dendrogram in which only splits into two large parts count.
//!
//! Read from the top down, a cluster sheds rows until it splits or vanishes. Density is the
//! inverse of height.

use super::dendrogram::Merge;
use crate::{Result, memory};

/// The number of the cluster that holds all rows. Every other comes after its parent.
pub const ROOT: u32 = 0;

#[derive(Clone, Copy, Debug)]
pub struct Cluster {
    pub parent: u32,
    /// The height at which it split off.
    pub birth: f64,
    /// The height at which it split in turn, or lost its last rows.
    pub death: f64,
    /// The sum over its rows of the range of densities in which it holds them.
    pub stability: f64,
    pub splits: bool,
}

/// The last cluster that held a row, and the height at which it let go.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub cluster: u32,
    pub height: f64,
}

pub struct CondensedTree {
    pub clusters: Vec<Cluster>,
    /// By observation.
    pub exits: Vec<Exit>,
}

impl Cluster {
    fn new(parent: u32, birth: f64) -> Self {
        Self { parent, birth, death: birth, stability: 0.0, splits: false }
    }

    fn lose(&mut self, rows: u32, height: f64) {
        self.death = height;
        if height < self.birth {
            self.stability += (height.recip() - self.birth.recip()) * f64::from(rows);
        }
    }
}

impl CondensedTree {
    pub fn new(merges: &[Merge], min_cluster_size: usize) -> Result<Self> {
        let observations = merges.len() + 1;
        let size =
            |node: u32| (node as usize).checked_sub(observations).map_or(1, |at| merges[at].size);
        let is_large = |node: u32| size(node) as usize >= min_cluster_size;
        let mut clusters = vec![Cluster::new(ROOT, f64::INFINITY)];
        let whole = Exit { cluster: ROOT, height: f64::INFINITY };
        let mut exits = memory::filled(whole, observations + merges.len())?;
        for (step, &Merge { children, height, .. }) in merges.iter().enumerate().rev() {
            let node = observations + step;
            let exit = exits[node];
            let has_left = step + 1 < merges.len() && !is_large(node as u32);
            if has_left {
                children.iter().for_each(|&child| exits[child as usize] = exit);
                continue;
            }
            let splits = children.into_iter().all(is_large);
            clusters[exit.cluster as usize].splits = splits;
            for child in children {
                let mut cluster = exit.cluster;
                if splits || !is_large(child) {
                    clusters[cluster as usize].lose(size(child), height);
                }
                if splits {
                    memory::reserve(&mut clusters, 1)?;
                    clusters.push(Cluster::new(cluster, height));
                    cluster = clusters.len() as u32 - 1;
                }
                exits[child as usize] = Exit { cluster, height };
            }
        }
        exits.truncate(observations);
        Ok(Self { clusters, exits })
    }
}
