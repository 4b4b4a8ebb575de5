//! Filling missing cells from the nearest rows that have them.
//!
//! One search settles nearly all cells. Where it meets too many ties, or too many rows that lack
//! the column, it gives up, and the column gets a search of its own among its distinct donors.

use super::Index;
use super::consensus::{Ballot, consensus};
use super::ties::{Tie, Tied, lines};
use crate::error::require;
use crate::table::Distinct;
use crate::tree::{Collector, Hit};
use crate::{Kind, Metric, Result, Runtime, Table, memory};

/// Stands for a cell that the shared search left open.
const UNSETTLED: f64 = f64::INFINITY;

/// Rows to fill other rows' gaps from.
///
/// ```
/// use mixdist::neighbors::Donors;
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let cells = ndarray::array![[0.0, 0.0, 1.0, 0.0], [10.0, 20.0, 90.0, f64::NAN]];
/// let (table, runtime) = (Table::new(cells.view())?, Runtime::default());
/// let kinds = [Kind::Nominal, Kind::Numeric];
/// let metric = Metric::fit(table, &kinds, &Weighting::Equal, Missing::Expected, &runtime)?;
///
/// // Two rows tie for the one place, so both count.
/// assert_eq!(Donors::new(&metric, table, None)?.fill(table, 1, &runtime)?, [vec![], vec![15.0]]);
/// # Ok::<(), mixdist::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Donors<'a>(pub(crate) Index<'a>);

impl<'a> Donors<'a> {
    /// All rows of `table`, or those marked in `eligible`.
    pub fn new(metric: &Metric, table: Table<'a>, eligible: Option<&[bool]>) -> Result<Self> {
        Index::among(&metric.for_donors(), table, eligible).map(Self)
    }

    /// Per column, values for the missing cells of `queries` in row order: the median or the mode
    /// of the `k` nearest donors and all that tie with the last. A donor has that column, and
    /// another in common with the row. NaN where there is none.
    pub fn fill(&self, queries: Table, k: usize, runtime: &Runtime) -> Result<Vec<Vec<f64>>> {
        self.0.metric().require_fit(queries)?;
        require!(k > 0, "at least one neighbour must be asked for");
        let filled = queries.filled_cells()?;
        let has_gaps = |&row: &u32| (filled[row as usize] as usize) < queries.columns();
        let gappy = memory::collect((0..queries.rows() as u32).filter(has_gaps))?;
        let distinct = Distinct::of(queries, &gappy, |_, cell| cell, runtime)?;
        let asking = distinct.table();
        let mut found = self.for_all_columns(asking, k, runtime)?;
        self.again_for_few(asking, &mut found, k, runtime)?;

        let columns = found.columns_mut().into_iter().enumerate().map(|(column, mut values)| {
            let gaps = asking.column(column);
            let is_open =
                |&row: &u32| gaps[row as usize].is_nan() && values[row as usize] == UNSETTLED;
            let open = memory::collect((0..asking.rows() as u32).filter(is_open))?;
            for (&row, value) in
                open.iter().zip(self.for_column(column, asking, &open, k, runtime)?)
            {
                values[row as usize] = value;
            }
            let groups = distinct.groups.iter().map(|&group| group as usize);
            let mut fills =
                memory::collect(groups.filter(|&g| gaps[g].is_nan()).map(|g| values[g]))?;
            fills.shrink_to_fit();
            Ok(fills)
        });
        columns.collect()
    }

    /// One line per query, of which only the places of its gaps mean anything.
    fn for_all_columns(
        &self,
        queries: Table,
        k: usize,
        runtime: &Runtime,
    ) -> Result<ndarray::Array2<f64>> {
        let (metric, known) = (self.0.metric(), self.0.reference());
        // About what a column's own search would cost each query.
        let budget =
            k.saturating_mul(32).saturating_add(256 + 4 * known.rows() / queries.rows().max(1));
        let is_common = |column: &usize| {
            let sample = known.column(*column).iter().step_by(known.rows() / 256 + 1);
            queries.rows() < 256
                || 4 * sample.clone().filter(|cell| !cell.is_nan()).count() > sample.len()
        };
        let common: Vec<usize> = (0..known.columns()).filter(is_common).collect();
        let start = |row: u32| {
            let gaps = common.iter().filter(|&&column| queries.cell(row as usize, column).is_nan());
            let has_clues = overlap(metric, (queries, row), (queries, row));
            let gaps = gaps.filter(|_| has_clues).map(|&column| {
                let is_donor = move |donor: u32| {
                    !known.cell(donor as usize, column).is_nan()
                        && overlap(metric, (queries, row), (known, donor))
                };
                (column, Tied::new(k, move |donor| u32::from(is_donor(donor))))
            });
            EachGap::new(gaps.collect(), k.saturating_mul(2).saturating_add(2), budget)
        };
        let finish = |row, found: EachGap<_>, line: &mut [f64]| {
            let has_clues = overlap(metric, (queries, row), (queries, row));
            line.fill(if has_clues { UNSETTLED } else { f64::NAN });
            for (column, tied) in found.gaps {
                let cell = |donor: u32| &known.column(column)[donor as usize..][..1];
                line[column] = typical(&tied.found()?, cell, metric.columns()[column].kind)?;
            }
            Ok(())
        };
        lines(&self.0, (queries, queries.columns()), start, finish, runtime)
    }

    /// A few open rows can afford far more budget, which spares a tree for each of their columns.
    fn again_for_few(
        &self,
        queries: Table,
        found: &mut ndarray::Array2<f64>,
        k: usize,
        runtime: &Runtime,
    ) -> Result<()> {
        let is_open = |&row: &u32| {
            let mut line = found.row(row as usize).into_iter().enumerate();
            line.any(|(at, &value)| value == UNSETTLED && queries.cell(row as usize, at).is_nan())
        };
        let open = memory::collect((0..queries.rows() as u32).filter(is_open))?;
        if open.is_empty() || 2 * open.len() > queries.rows() {
            return Ok(());
        }
        let few = Distinct::of(queries, &open, |_, cell| cell, runtime)?;
        let mut lines = self.for_all_columns(few.table(), k, runtime)?;
        self.again_for_few(few.table(), &mut lines, k, runtime)?;
        for (&row, &group) in open.iter().zip(&few.groups) {
            found.row_mut(row as usize).assign(&lines.row(group as usize));
        }
        Ok(())
    }

    /// One column's values for some rows, from its donors alone, with those that are alike as one.
    fn for_column(
        &self,
        column: usize,
        queries: Table,
        rows: &[u32],
        k: usize,
        runtime: &Runtime,
    ) -> Result<Vec<f64>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let (metric, known) = (self.0.metric(), self.0.reference());
        let mut donors = known.marked_rows(self.0.returnable()?.as_deref())?;
        donors.retain(|&row| !known.cell(row as usize, column).is_nan());
        let distinct = metric.distinct(known, &donors, Some(column), runtime)?;
        let values = donors.iter().map(|&row| known.cell(row as usize, column));
        let values = distinct.grouped(values)?.sorted(runtime)?;
        let asking = metric.distinct(queries, rows, Some(column), runtime)?;

        let (distinct, asking) = (&distinct, &asking);
        let start = |row: u32| {
            Tied::new(k, move |group| {
                let counts = overlap(metric, (asking.table(), row), (distinct.table(), group));
                if counts { distinct.sizes[group as usize] } else { 0 }
            })
        };
        let finish = |_, tied: Tied<_>, line: &mut [f64]| {
            let kind = metric.columns()[column].kind;
            line[0] = typical(&tied.found()?, |group| values.of(group), kind)?;
            Ok(())
        };
        let found = lines(
            &Index::new(metric, distinct.table())?,
            (asking.table(), 1),
            start,
            finish,
            runtime,
        )?;
        memory::collect(asking.groups.iter().map(|&group| found[(group as usize, 0)]))
    }
}

fn typical<'a>(ties: &[Tie], values_of: impl Fn(u32) -> &'a [f64], kind: Kind) -> Result<f64> {
    let ballots = ties.iter().map(|tie| Ballot::uniform(tie, values_of(tie.row)));
    consensus(&memory::collect(ballots)?, kind, 0.0)
}

/// Whether both rows have a cell in some column that counts.
#[inline]
fn overlap(metric: &Metric, a: (Table, u32), b: (Table, u32)) -> bool {
    let has = |(table, row): (Table, u32), column| !table.cell(row as usize, column).is_nan();
    metric.terms().iter().any(|term| has(a, term.column) && has(b, term.column))
}

/// The donors for each gap of one row. After `budget` offers it forgets them all.
struct EachGap<Size> {
    gaps: Vec<(usize, Tied<Size>)>,
    expected: usize,
    budget: usize,
    limit: Hit,
}

impl<Size> EachGap<Size> {
    fn new(gaps: Vec<(usize, Tied<Size>)>, expected: usize, budget: usize) -> Self {
        Self {
            limit: if gaps.is_empty() { Hit::CLOSED } else { Hit::limit(f64::MAX) },
            gaps,
            expected,
            budget,
        }
    }
}

impl<Size: Fn(u32) -> u32> Collector for EachGap<Size> {
    #[inline(always)]
    fn limit(&self) -> Hit {
        self.limit
    }

    fn expects(&self) -> Option<usize> {
        Some(self.expected)
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        if !hit.precedes(self.limit) {
            return;
        }
        self.budget -= 1;
        if self.budget == 0 {
            self.gaps.clear();
        }
        self.limit = Hit::CLOSED;
        for (_, tied) in &mut self.gaps {
            tied.offer(hit);
            if self.limit.precedes(tied.limit()) {
                self.limit = tied.limit();
            }
        }
    }
}
