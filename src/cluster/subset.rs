//! Some rows of a table, as a table of their own.

use ndarray::Array2;

use crate::{Result, Table, memory};

/// The cells of `rows`, in the shape (columns, rows).
pub fn take(table: Table, rows: &[u32]) -> Result<Array2<f64>> {
    let mut cells = memory::zeros((table.columns(), rows.len()))?;
    for (column, mut cells) in cells.outer_iter_mut().enumerate() {
        let source = table.column(column);
        cells.iter_mut().zip(rows).for_each(|(cell, &row)| *cell = source[row as usize]);
    }
    Ok(cells)
}
