//! Parting each cluster into groups of rows that give any other row one denominator.

use crate::metric::Term;
use crate::{Metric, Result, Table, memory};

/// A sweep costs at most as much as scanning this many rows.
pub const WORTH_A_SWEEP: usize = 32;

/// Which columns can drop out of each row's pairs.
pub struct Patterns {
    /// Per row, the number of its pattern.
    pub of_rows: Vec<u32>,
    /// Per pattern, its first row.
    pub firsts: Vec<u32>,
}

impl Patterns {
    pub fn new(metric: &Metric, table: Table) -> Result<Self> {
        let mut of_rows = memory::zeroed::<u32>(table.rows())?;
        let mut firsts = vec![0; table.rows().min(1)];
        for term in metric.terms() {
            let cells = table.column(term.column);
            if cells.iter().fold(0, |any, &cell| any | state(term, cell)) == 0 {
                continue;
            }
            let mut refined = memory::filled([None; 3], firsts.len())?;
            firsts = memory::with_capacity(table.rows().min(3 * firsts.len()))?;
            for ((row, pattern), &cell) in (0..).zip(&mut of_rows).zip(cells) {
                *pattern =
                    *refined[*pattern as usize][state(term, cell)].get_or_insert_with(|| {
                        firsts.push(row);
                        firsts.len() as u32 - 1
                    });
            }
        }
        Ok(Self { of_rows, firsts })
    }

    /// The denominator of each pattern against `row`.
    pub fn denominators(&self, metric: &Metric, table: Table, row: usize) -> Result<Vec<f64>> {
        let mut sums = memory::zeroed::<f64>(self.firsts.len())?;
        for term in metric.terms() {
            let cells = table.column(term.column);
            let weights = [1.0, f64::NAN, 0.0].map(|cell| term.compare(cell, cells[row]).1);
            for (sum, &first) in sums.iter_mut().zip(&self.firsts) {
                *sum += weights[state(term, cells[first as usize])];
            }
        }
        sums.iter_mut().for_each(|sum| *sum = metric.denominator(*sum));
        Ok(sums)
    }
}

/// 1 for a gap that drops out, 2 for an absence, and 0 for a cell that always counts.
#[inline(always)]
fn state(term: &Term, cell: f64) -> usize {
    usize::from(cell.is_nan() & (term.gap_weight == 0.0)) + 2 * usize::from(term.is_absence(cell))
}

/// Rows of one cluster with one pattern.
pub struct Group {
    pub cluster: usize,
    pub rows: Vec<u32>,
}

/// The groups worth a sweep, by cluster, and each cluster's other rows.
pub fn part(clusters: &[Vec<u32>], patterns: &Patterns) -> Result<(Vec<Group>, Vec<Vec<u32>>)> {
    let pattern = |row: u32| patterns.of_rows[row as usize];
    let (mut groups, mut rare) = (Vec::new(), memory::filled(Vec::new(), clusters.len())?);
    for (cluster, rows) in clusters.iter().enumerate() {
        let mut rows = memory::collect(rows.iter().copied())?;
        rows.sort_unstable_by_key(|&row| (pattern(row), row));
        for alike in rows.chunk_by(|&a, &b| pattern(a) == pattern(b)) {
            if alike.len() >= WORTH_A_SWEEP {
                memory::reserve(&mut groups, 1)?;
                groups.push(Group { cluster, rows: memory::collect(alike.iter().copied())? });
            } else {
                memory::reserve(&mut rare[cluster], alike.len())?;
                rare[cluster].extend(alike);
            }
        }
    }
    Ok((groups, rare))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kind, Missing, Runtime, Weighting};

    #[test]
    fn charged_gaps_leave_no_row_to_scan() {
        // Each row has its own pattern of gaps.
        let cell = |(column, row): (usize, usize)| match row >> column & 1 {
            0 => row as f64,
            _ => f64::NAN,
        };
        let cells = ndarray::Array2::from_shape_fn((8, 256), cell);
        let (table, runtime) = (Table::new(cells.view()).unwrap(), Runtime::new(1));
        let clusters = [(0..100).collect(), (100..256).collect()];
        for (missing, counts) in
            [(Missing::Expected, (2, 0)), (Missing::Match, (2, 0)), (Missing::Skip, (0, 256))]
        {
            let kinds = [Kind::Numeric; 8];
            let metric = Metric::fit(table, &kinds, &Weighting::Equal, missing, &runtime).unwrap();
            let patterns = Patterns::new(&metric.by_share(), table).unwrap();
            let (groups, rare) = part(&clusters, &patterns).unwrap();
            assert_eq!((groups.len(), rare.concat().len()), counts);
        }
    }
}
