//! From the edges of a tree to its merges, SciPy's linkage matrix, and flat labels.

use ndarray::{Array2, ArrayView2};

use super::union_find::{UnionFind, number_by_first_row};
use crate::error::require;
use crate::metric::NOTHING_IN_COMMON;
use crate::{Result, memory};

/// Joins whatever holds `a` to whatever holds `b`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub a: u32,
    pub b: u32,
    pub height: f64,
}

/// One node of a dendrogram. Its children are observations, or nodes numbered on from those.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    pub children: [u32; 2],
    pub height: f64,
    pub size: u32,
}

/// The edges by height, ties in the order given.
pub fn by_height(edges: &[Edge]) -> Result<Vec<Edge>> {
    let key = |(edge, place): (&Edge, u128)| u128::from(edge.height.to_bits()) << 64 | place;
    let mut keys = memory::collect(edges.iter().zip(0..).map(key))?;
    keys.sort_unstable();
    memory::collect(keys.iter().map(|&key| edges[key as u32 as usize]))
}

/// Adds the edges that make one tree of an ascending forest, whose parts have nothing in common.
pub fn connect(edges: &mut Vec<Edge>, observations: usize) -> Result<()> {
    let missing = observations.saturating_sub(edges.len() + 1);
    if missing > 0 {
        let mut sets = UnionFind::new(observations)?;
        for edge in edges.iter() {
            sets.join(edge.a, edge.b);
        }
        let height = edges.last().map_or(0.0, |edge| edge.height).max(NOTHING_IN_COMMON);
        memory::reserve(edges, missing)?;
        let apart = (1..observations as u32).filter(|&observation| sets.join(0, observation));
        edges.extend(apart.map(|observation| Edge { a: 0, b: observation, height }));
    }
    Ok(())
}

/// The merges that the edges of a tree make, in their order.
pub fn merges(edges: &[Edge]) -> Result<Vec<Merge>> {
    let observations = edges.len() + 1;
    let mut sets = UnionFind::new(observations)?;
    let mut nodes: Vec<u32> = memory::collect(0..observations as u32)?;
    memory::collect(edges.iter().zip(observations as u32..).map(|(edge, node)| {
        let roots = [edge.a, edge.b].map(|observation| sets.root(observation));
        let children = roots.map(|root| nodes[root as usize]);
        let root = sets.unite(roots[0], roots[1]);
        nodes[root as usize] = node;
        Merge { children, height: edge.height, size: sets.size(root) }
    }))
}

/// SciPy's form of the merges, with each observation replaced by its entry in `rows`.
pub fn matrix(merges: &[Merge], rows: &[u32]) -> Result<Array2<f64>> {
    let mut matrix = memory::zeros((merges.len(), 4))?;
    for (mut line, merge) in matrix.rows_mut().into_iter().zip(merges) {
        let [a, b] = merge.children.map(|node| *rows.get(node as usize).unwrap_or(&node));
        (line[0], line[1]) = (a.min(b).into(), a.max(b).into());
        (line[2], line[3]) = (merge.height, merge.size.into());
    }
    Ok(matrix)
}

/// Each row's cluster when the last merges of a [`linkage`](super::linkage()) are undone until
/// there are `clusters`. They are numbered by their first rows.
///
/// ```
/// let linkage = ndarray::array![[0.0, 2.0, 0.1, 2.0], [1.0, 3.0, 0.9, 3.0]];
/// assert_eq!(mixdist::hierarchy::cut(linkage.view(), 2)?, [0, 1, 0]);
/// # Ok::<(), mixdist::Error>(())
/// ```
pub fn cut(linkage: ArrayView2<f64>, clusters: usize) -> Result<Vec<i64>> {
    let rows = linkage.nrows() + 1;
    require!(linkage.ncols() == 4, "a linkage matrix has 4 columns, not {}", linkage.ncols());
    require!((1..=rows).contains(&clusters), "{rows} rows cannot make {clusters} clusters");
    let nodes = 2 * rows - clusters;
    let mut tops: Vec<i64> = memory::collect(0..nodes as i64)?;
    for node in (rows..nodes).rev() {
        for child in [0, 1].map(|side| linkage[[node - rows, side]]) {
            let unused = |child: usize| child < node && tops[child] == child as i64;
            require!(
                child >= 0.0 && child.fract() == 0.0 && unused(child as usize),
                "row {} of the linkage matrix merges {child}, which is no cluster at that step",
                node - rows
            );
            tops[child as usize] = tops[node];
        }
    }
    tops.truncate(rows);
    number_by_first_row(&mut tops, nodes)?;
    Ok(tops)
}
