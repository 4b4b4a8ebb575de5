//! Filling missing cells from the nearest rows that have them.
//!
//! One search with some neighbours to spare settles nearly all cells. Only where too few of those
//! have a column is the search repeated, among the rows that do.

use ndarray::{Array2, ArrayView1};

use super::{Index, Queries};
use crate::runtime::chunks;
use crate::table::{Distribution, Kind};
use crate::{Result, Runtime, Table, memory};

/// Per column, values for the missing cells of `queries` in row order: the median or the mode of
/// the `k` nearest searched rows that have the column. NaN where there is no such row.
pub fn impute(index: &Index, queries: Table, k: usize, runtime: &Runtime) -> Result<Vec<Vec<f64>>> {
    index.metric().require_fit(queries)?;
    let filled = queries.filled_cells()?;
    let gappy: Vec<usize> =
        (0..queries.rows()).filter(|&row| (filled[row] as usize) < queries.columns()).collect();
    let near = neighbours(index, queries, &gappy, k.saturating_mul(2).saturating_add(2), runtime)?;

    let columns = index.metric().columns().iter().enumerate().map(|(column, fitted)| {
        let known = index.reference().column(column);
        let gaps: Vec<usize> =
            (0..gappy.len()).filter(|&line| queries.cell(gappy[line], column).is_nan()).collect();
        let settled = runtime.map(chunks(gaps.len(), 1024), |part| {
            let values = gaps[part].iter().map(|&line| {
                let values = donated(near.row(line), known, k);
                (values.len() == k).then(|| consensus(&values, fitted.kind))
            });
            Ok(values.collect::<Vec<_>>())
        })?;
        let settled = settled.concat();
        let unsettled = gaps.iter().zip(&settled).filter(|(_, value)| value.is_none());
        let unsettled: Vec<usize> = unsettled.map(|(&line, _)| gappy[line]).collect();
        let mut retried = from_donors(index, queries, &unsettled, column, k, runtime)?.into_iter();
        Ok(settled.into_iter().filter_map(|value| value.or_else(|| retried.next())).collect())
    });
    columns.collect()
}

/// One column's values for some rows, from a search among the rows that have it.
fn from_donors(
    index: &Index,
    queries: Table,
    rows: &[usize],
    column: usize,
    k: usize,
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let known = index.reference().column(column);
    let mut donors: Vec<bool> = known.iter().map(|cell| !cell.is_nan()).collect();
    for (donor, eligible) in donors.iter_mut().zip(index.eligible().unwrap_or_default()) {
        *donor &= eligible;
    }
    let near = neighbours(
        &Index::among(index.metric(), index.reference(), Some(&donors))?,
        queries,
        rows,
        k,
        runtime,
    )?;
    let kind = index.metric().columns()[column].kind;
    Ok(near.outer_iter().map(|rows| consensus(&donated(rows, known, k), kind)).collect())
}

fn neighbours(
    index: &Index,
    queries: Table,
    rows: &[usize],
    k: usize,
    runtime: &Runtime,
) -> Result<Array2<i64>> {
    let shape = (rows.len(), k.min(index.reference().rows().max(1)));
    let per_row = 16.0 * shape.1 as f64 + 8.0 * queries.columns() as f64;
    memory::ensure(per_row * rows.len() as f64, "the neighbours", "ask for fewer")?;
    let cell = |(column, line): (usize, usize)| queries.cell(rows[line], column);
    let asking = Array2::from_shape_fn((queries.columns(), rows.len()), cell);
    Ok(index.nearest(Queries::new(Table::new(asking.view())?), shape.1, runtime)?.indices)
}

/// The first `k` cells that the rows have.
fn donated(rows: ArrayView1<i64>, known: &[f64], k: usize) -> Vec<f64> {
    let cells = rows.iter().filter_map(|&row| known.get(usize::try_from(row).ok()?));
    cells.copied().filter(|cell| !cell.is_nan()).take(k).collect()
}

/// The typical one of some values, given nearest first. Among tied levels, the nearest wins.
fn consensus(values: &[f64], kind: Kind) -> f64 {
    let distribution = Distribution::of(values, kind).unwrap_or_default();
    let typical = distribution.typical(kind);
    if kind.is_ordered() {
        return typical;
    }
    let is_a_mode = |value: &f64| distribution.share_of(*value) == distribution.share_of(typical);
    values.iter().copied().find(is_a_mode).unwrap_or(typical)
}
