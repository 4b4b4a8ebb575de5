//! The encoded table, its column statistics and the weights that follow from them.

mod association;
mod distinct;
mod distribution;
mod groups;
mod separation;
mod summary;
mod text;
mod weights;

use ndarray::{Array2, ArrayView2};

pub(crate) use association::Bins;
pub use association::association;
pub(crate) use distinct::{Distinct, Grouped, hashed};
pub(crate) use distribution::{Distribution, sort_key};
pub use groups::{GroupSummary, summarize_groups, summarize_weighted_groups};
pub use separation::{Sketch, drift};
pub use summary::{Clip, Observations, Summary, summarize};
pub use text::{Text, decimals, factorize, hashes};
pub use weights::{Weighting, weigh};

use crate::error::require;
use crate::{Error, Result, memory};

/// The most rows that a table may have: row numbers are 32 bits wide.
pub const MAX_ROWS: usize = i32::MAX as usize;

/// How the cells of a column are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// By absolute difference over the range.
    Numeric,
    /// As numeric, on the positions 0, 1, … of the levels.
    Ordinal,
    /// By equality of the level codes 0, 1, ….
    Nominal,
    /// As nominal on 0 (absent) and 1 (present), but two absences do not count.
    Asymmetric,
}

impl Kind {
    /// Whether differences have a size.
    pub fn is_ordered(self) -> bool {
        matches!(self, Kind::Numeric | Kind::Ordinal)
    }
}

/// A borrowed table of `f64` cells, column after column, with NaN for a missing cell.
///
/// Numbers keep their own units, so that equal differences give equal distances to the bit.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a> {
    cells: &'a [f64],
    rows: usize,
    columns: usize,
}

impl<'a> Table<'a> {
    /// Wraps a contiguous array of shape (columns, rows).
    pub fn new(columns_by_rows: ArrayView2<'a, f64>) -> Result<Self> {
        let (columns, rows) = columns_by_rows.dim();
        require!(rows <= MAX_ROWS, "{rows} rows; the limit is {MAX_ROWS}");
        let cells = columns_by_rows
            .to_slice()
            .ok_or_else(|| Error::Invalid("each column must be contiguous in memory".into()))?;
        Ok(Self { cells, rows, columns })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The cells of one column.
    pub fn column(&self, column: usize) -> &'a [f64] {
        &self.cells[column * self.rows..][..self.rows]
    }

    /// One cell.
    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> f64 {
        self.cells[column * self.rows + row]
    }

    /// The number of filled cells in each row.
    pub fn filled_cells(&self) -> Result<Vec<u32>> {
        let mut filled = memory::zeroed(self.rows)?;
        for column in 0..self.columns {
            for (count, cell) in filled.iter_mut().zip(self.column(column)) {
                *count += u32::from(!cell.is_nan());
            }
        }
        Ok(filled)
    }

    /// Of an array that the crate made, such as by [`Self::take`].
    pub(crate) fn of(cells: &'a Array2<f64>) -> Self {
        let (columns, rows) = cells.dim();
        Self { cells: cells.as_slice().unwrap_or_default(), rows, columns }
    }

    /// The cells of `rows`, in the shape (columns, rows).
    pub(crate) fn take(&self, rows: &[u32]) -> Result<Array2<f64>> {
        self.pick(&memory::collect(0..self.columns)?, rows)
    }

    /// The same of some `columns`.
    pub(crate) fn pick(&self, columns: &[usize], rows: &[u32]) -> Result<Array2<f64>> {
        let mut cells = memory::zeros((columns.len(), rows.len()))?;
        for (&column, mut cells) in columns.iter().zip(cells.outer_iter_mut()) {
            let source = self.column(column);
            cells.iter_mut().zip(rows).for_each(|(cell, &row)| *cell = source[row as usize]);
        }
        Ok(cells)
    }

    /// Whether two rows have the same cells.
    pub(crate) fn are_alike(&self, a: u32, b: u32) -> bool {
        let bits = |row: u32, column| self.cell(row as usize, column).to_bits();
        (0..self.columns).all(|column| bits(a, column) == bits(b, column))
    }

    /// The numbers of the rows that are marked, or of all.
    pub(crate) fn marked_rows(&self, marks: Option<&[bool]>) -> Result<Vec<u32>> {
        self.require_marks(marks)?;
        let Some(marks) = marks else { return memory::collect(0..self.rows as u32) };
        let mut rows = memory::with_capacity(count_marked(marks))?;
        for (start, marks) in (0..).step_by(64).zip(marks.chunks(64)) {
            // A filter may mark few, and this test is one vector instruction.
            if marks.iter().fold(false, |any, &mark| any | mark) {
                rows.extend((start..).zip(marks).filter(|each| *each.1).map(|each| each.0));
            }
        }
        Ok(rows)
    }

    pub(crate) fn require_marks(&self, marks: Option<&[bool]>) -> Result<()> {
        require!(marks.is_none_or(|marks| marks.len() == self.rows), "one mark per row is needed");
        Ok(())
    }

    pub(crate) fn require_columns(&self, expected: usize) -> Result<()> {
        let found = self.columns;
        require!(found == expected, "{found} columns, expected {expected}");
        Ok(())
    }
}

pub(crate) fn count_marked(marks: &[bool]) -> usize {
    // Sums of bytes fill the vectors.
    marks
        .chunks(128)
        .map(|marks| usize::from(marks.iter().map(|&mark| u8::from(mark)).sum::<u8>()))
        .sum()
}

/// The rows of each group, in order. A negative label belongs to no group.
pub(crate) fn rows_by_label(labels: &[i64], rows: usize) -> Result<Vec<Vec<u32>>> {
    let given = labels.len();
    require!(given == rows, "{given} labels for {rows} rows");
    let groups = labels.iter().max().map_or(0, |&last| last.max(-1) as i128 + 1);
    require!(groups <= rows as i128, "labels must be numbered from 0");
    let mut members = memory::filled(Vec::new(), groups as usize)?;
    for (row, &label) in labels.iter().enumerate().filter(|(_, label)| **label >= 0) {
        memory::reserve(&mut members[label as usize], 1)?;
        members[label as usize].push(row as u32);
    }
    Ok(members)
}

/// At most `count` evenly spaced items.
pub(crate) fn evenly<T: Copy>(items: &[T], count: usize) -> impl Iterator<Item = T> + Clone {
    let count = count.min(items.len());
    (0..count).map(move |step| items[(2 * step + 1) * items.len() / (2 * count)])
}
