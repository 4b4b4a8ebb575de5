//! Distance matrices. They are bound by writing the output, so the caller allocates it.

use ndarray::ArrayViewMut2;

use crate::error::require;
use crate::kernel::strips::Tile;
use crate::kernel::{Real, dispatch};
use crate::runtime::chunks;
use crate::{Error, Metric, Result, Runtime, Table};

/// Rows of output per task: enough to repay packing each tile, and to keep two threads from
/// faulting in the same huge page.
const BATCH: usize = 128;
/// Cell comparisons below which a second thread costs more than it gives.
const WORTH_A_THREAD: usize = 1 << 19;

/// Writes the distance of each row of `queries` to each row of `reference`.
pub fn pairwise<T: Real>(
    metric: &Metric,
    queries: Table,
    reference: Table,
    out: ArrayViewMut2<T>,
    runtime: &Runtime,
) -> Result<()> {
    let shape = (queries.rows(), reference.rows());
    require!(out.dim() == shape, "the output must have the shape {shape:?}");
    let out = out.into_slice();
    let out = out.ok_or_else(|| Error::Invalid("the output must be contiguous".into()))?;
    let lines = out.chunks_mut(reference.rows().max(1)).collect();
    fill(metric, queries, reference, lines, runtime)
}

/// Writes the distances above the diagonal, row after row, as SciPy's `pdist` does.
pub fn condensed<T: Real>(
    metric: &Metric,
    table: Table,
    mut out: &mut [T],
    runtime: &Runtime,
) -> Result<()> {
    let pairs = table.rows() * table.rows().saturating_sub(1) / 2;
    require!(out.len() == pairs, "the output must have {pairs} values");
    let lengths = (1..table.rows()).rev();
    let lines = lengths.filter_map(|length| out.split_off_mut(..length));
    fill(metric, table, table, lines.collect(), runtime)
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
        let mut tile = Tile::new(metric);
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
