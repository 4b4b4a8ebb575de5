//! Distance matrices. They are bound by writing the output, so a caller can bring its own.

use ndarray::{Array2, ArrayViewMut2};

use crate::error::require;
use crate::kernel::strips::Tile;
use crate::kernel::{Real, dispatch};
use crate::runtime::chunks;
use crate::{Metric, Result, Runtime, Table, memory};

/// Rows of output per task: enough to repay packing each tile, and to keep two threads from
/// faulting in the same huge page.
const BATCH: usize = 128;
/// Cell comparisons below which a second thread costs more than it gives.
const WORTH_A_THREAD: usize = 1 << 19;

/// The distance of each row of `queries` to each row of `reference`.
///
/// ```
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting, condensed, pairwise};
///
/// let (cells, runtime) = (ndarray::array![[0.0, 1.0, 4.0]], Runtime::default());
/// let table = Table::new(cells.view())?;
/// let metric = Metric::fit(table, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
/// assert_eq!(pairwise(&metric, table, table, &runtime)?[[2, 1]], 0.75);
/// assert_eq!(condensed(&metric, table, &runtime)?, [0.25, 1.0, 0.75]);
/// # Ok::<(), mixdist::Error>(())
/// ```
pub fn pairwise(
    metric: &Metric,
    queries: Table,
    reference: Table,
    runtime: &Runtime,
) -> Result<Array2<f64>> {
    let shape = (queries.rows(), reference.rows());
    ensure_room(shape.0 * shape.1)?;
    let mut out = memory::zeros(shape)?;
    pairwise_into(metric, queries, reference, out.view_mut(), runtime)?;
    Ok(out)
}

/// The distances above the diagonal, row after row.
pub fn condensed(metric: &Metric, table: Table, runtime: &Runtime) -> Result<Vec<f64>> {
    ensure_room(pairs(table))?;
    let mut out = memory::zeroed(pairs(table))?;
    condensed_into(metric, table, &mut out, runtime)?;
    Ok(out)
}

fn ensure_room(distances: usize) -> Result<()> {
    let what = format!("{distances} distances");
    memory::ensure(8.0 * distances as f64, &what, "ask for fewer rows at a time")
}

fn pairs(table: Table) -> usize {
    table.rows() * table.rows().saturating_sub(1) / 2
}

/// [`pairwise`], written to an array of either float type.
pub fn pairwise_into<T: Real>(
    metric: &Metric,
    queries: Table,
    reference: Table,
    out: ArrayViewMut2<T>,
    runtime: &Runtime,
) -> Result<()> {
    let out = memory::flat(out, (queries.rows(), reference.rows()))?;
    let lines = memory::collect(out.chunks_mut(reference.rows().max(1)))?;
    fill(metric, queries, reference, lines, runtime)
}

/// [`condensed`], written to a slice of either float type.
pub fn condensed_into<T: Real>(
    metric: &Metric,
    table: Table,
    mut out: &mut [T],
    runtime: &Runtime,
) -> Result<()> {
    let pairs = pairs(table);
    require!(out.len() == pairs, "the output must have {pairs} values");
    let lengths = (1..table.rows()).rev();
    let lines = lengths.filter_map(|length| out.split_off_mut(..length));
    fill(metric, table, table, memory::collect(lines)?, runtime)
}

/// Line `i` gets the distances of query `i` to as many of the last reference rows as it holds.
fn fill<T: Real>(
    metric: &Metric,
    queries: Table,
    reference: Table,
    mut lines: Vec<&mut [T]>,
    runtime: &Runtime,
) -> Result<()> {
    metric.require_fit(queries)?;
    metric.require_fit(reference)?;
    let (terms, tile_rows) = (metric.terms().len(), Tile::rows(metric));
    let fewest = WORTH_A_THREAD / (terms * reference.rows()).max(1);
    let batch = (lines.len().div_ceil(runtime.threads()).min(BATCH)).max(fewest.max(1));
    runtime.expect(lines.len());
    runtime.for_each(lines.chunks_mut(batch).enumerate(), |(task, lines)| {
        let rows = task * batch..task * batch + lines.len();
        let cells: Vec<f64> = rows.flat_map(|row| metric.cells(queries, row)).collect();
        let mut tile = Tile::new(metric)?;
        let mut partial = vec![T::default(); tile_rows];
        let unwanted = reference.rows() - lines[0].len();
        for rows in chunks(reference.rows(), tile_rows).skip(unwanted / tile_rows) {
            runtime.check()?;
            dispatch!(runtime.level(), simd => {
                tile.fill(reference, rows.clone());
                for (query, line) in cells.chunks_exact(terms).zip(lines.iter_mut()) {
                    let first = reference.rows() - line.len();
                    let out = match rows.start.checked_sub(first) {
                        Some(start) => &mut line[start..start + rows.len()],
                        None => &mut partial[..rows.len()],
                    };
                    tile.distances(simd, query, out);
                    if rows.start < first && first < rows.end {
                        let wanted = &partial[first - rows.start..rows.len()];
                        line[..wanted.len()].copy_from_slice(wanted);
                    }
                }
            });
        }
        runtime.advance(lines.len());
        Ok(())
    })
}
