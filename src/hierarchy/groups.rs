//! The groups of rows that chains of close pairs join.

use super::distinct::DistinctRows;
use super::spanning::{self, Reach};
use super::union_find::{UnionFind, number_by_first_row};
use crate::error::require;
use crate::neighbors::Index;
use crate::{Result, Runtime, memory};

/// Numbers, by their first rows, the groups that pairs within `radius` join. A row that the index
/// never returns is a group of its own.
///
/// The pairs are never listed, so the cost does not grow with their number.
///
/// ```
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting, hierarchy, neighbors::Index};
///
/// let (cells, runtime) = (ndarray::array![[0.0, 10.0, 1.0, 2.0, 10.0]], Runtime::default());
/// let table = Table::new(cells.view())?;
/// let metric = Metric::fit(table, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
/// let groups = hierarchy::groups_within(&Index::new(&metric, table)?, 0.15, &runtime)?;
/// assert_eq!(groups, [0, 1, 0, 0, 1]);
/// # Ok::<(), mixdist::Error>(())
/// ```
pub fn groups_within(index: &Index, radius: f64, runtime: &Runtime) -> Result<Vec<i64>> {
    require!(radius >= 0.0, "radius must be 0 or more, got {radius}");
    let (metric, table) = (index.metric(), index.reference());
    spanning::ensure_room(table)?;
    let distinct =
        DistinctRows::new(metric, table, index.returnable()?.as_deref(), |_| true, runtime)?;
    let forest = spanning::forest(metric, &distinct, Reach { min_samples: 1, radius }, runtime)?;
    let mut sets = UnionFind::new(table.rows())?;
    for edge in forest.edges {
        sets.join(distinct.rows[edge.a as usize], distinct.rows[edge.b as usize]);
    }
    let mut groups = memory::collect((0..table.rows() as u32).map(|row| sets.root(row).into()))?;
    number_by_first_row(&mut groups, table.rows())?;
    Ok(groups)
}
