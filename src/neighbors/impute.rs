//! Filling missing cells from the nearest rows that have them.

use ndarray::{Array2, Axis};

use super::{Queries, Search};
use crate::table::{Distribution, Kind};
use crate::{Result, Runtime, Table, memory};

/// Values for the missing cells of one column of `queries`, in row order: the median or the mode
/// of the `k` nearest searched rows that have the column. NaN where there is no such row.
pub fn impute(
    search: Search,
    queries: Table,
    column: usize,
    k: usize,
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    let metric = search.metric;
    metric.require_fit(search.reference)?;
    metric.require_fit(queries)?;
    crate::error::require!(column < queries.columns(), "there is no column {column}");
    let known = search.reference.column(column);
    let mut donors: Vec<bool> = known.iter().map(|cell| !cell.is_nan()).collect();
    for (donor, eligible) in donors.iter_mut().zip(search.eligible.unwrap_or_default()) {
        *donor &= eligible;
    }
    let gaps: Vec<usize> =
        (0..queries.rows()).filter(|&row| queries.cell(row, column).is_nan()).collect();
    let asking =
        Array2::from_shape_fn((queries.columns(), gaps.len()), |(c, i)| queries.cell(gaps[i], c));
    let shape = (gaps.len(), k.min(known.len().max(1)));
    memory::ensure(16.0 * shape.0 as f64 * shape.1 as f64, "the neighbours", "ask for fewer")?;
    let (mut distances, mut indices) = (Array2::zeros(shape), Array2::zeros(shape));
    let search = Search { eligible: Some(&donors), tree: None, ..search };
    let asking = Queries::new(Table::new(asking.view())?);
    search.nearest(asking, None, distances.view_mut(), indices.view_mut(), runtime)?;

    let kind = metric.columns()[column].kind;
    let filled = runtime.map(indices.axis_chunks_iter(Axis(0), 1024), |block| {
        let values = block.outer_iter().map(|rows| {
            let found = rows.iter().filter_map(|&row| usize::try_from(row).ok());
            consensus(&found.map(|row| known[row]).collect::<Vec<_>>(), kind)
        });
        Ok(values.collect::<Vec<_>>())
    })?;
    Ok(filled.concat())
}

/// The typical one of some values, given nearest first. Among tied levels, the nearest wins.
fn consensus(values: &[f64], kind: Kind) -> f64 {
    let distribution = Distribution::of(values, kind);
    let typical = distribution.typical(kind);
    if kind.is_ordered() {
        return typical;
    }
    let is_a_mode = |value: &f64| distribution.share_of(*value) == distribution.share_of(typical);
    values.iter().copied().find(is_a_mode).unwrap_or(typical)
}
