//! Which clusters of a condensed tree make the flat clustering.

use super::condensed::{Cluster, ROOT};
use crate::{Result, memory};

/// How HDBSCAN picks among nested clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// Those with the greatest total stability.
    ExcessOfMass,
    /// Those that do not split.
    Leaf,
}

/// For each cluster, the selected one that it lies in, if any.
///
/// A pick that split off below the height `epsilon` gives way to its nearest ancestor that split
/// off above it (Malzer and Baum 2020).
pub fn select(
    clusters: &[Cluster],
    selection: Selection,
    epsilon: f64,
    allow_root: bool,
) -> Result<Vec<Option<u32>>> {
    let mut picked = match selection {
        Selection::ExcessOfMass => outlast_their_parts(clusters)?,
        Selection::Leaf => memory::collect(clusters.iter().map(|cluster| !cluster.splits))?,
    };
    picked[ROOT as usize] &= allow_root && selection == Selection::ExcessOfMass;

    let mut climbing = memory::collect(clusters.iter().map(|cluster| cluster.birth < epsilon))?;
    for (number, cluster) in clusters.iter().enumerate().skip(1).rev() {
        let parent = cluster.parent as usize;
        if picked[number] && climbing[number] && (allow_root || cluster.parent != ROOT) {
            picked[parent] = true;
            climbing[parent] = clusters[parent].birth <= epsilon;
        }
    }

    let mut holders: Vec<Option<u32>> = memory::with_capacity(clusters.len())?;
    for ((number, cluster), picked) in (0..).zip(clusters).zip(picked) {
        let inherited = holders.get(cluster.parent as usize).copied().flatten();
        holders.push(inherited.or(picked.then_some(number)));
    }
    Ok(holders)
}

/// Marks each cluster that is at least as stable as the best choice among its descendants.
fn outlast_their_parts(clusters: &[Cluster]) -> Result<Vec<bool>> {
    let mut below = memory::zeroed::<f64>(clusters.len())?;
    for (number, cluster) in clusters.iter().enumerate().skip(1).rev() {
        below[cluster.parent as usize] += cluster.stability.max(below[number]);
    }
    memory::collect(clusters.iter().zip(below).map(|(cluster, below)| cluster.stability >= below))
}
