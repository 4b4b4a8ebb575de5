//! Filling each column by a soft vote, under a distance made of the columns that go with it.

use std::sync::OnceLock;

use super::learning::shuffled_rows;
use super::{Targets, Vote, Voters};
use crate::error::require;
use crate::table::Bins;
use crate::{Column, Kind, Metric, Result, Runtime, Table, memory};

/// The rows on which associations are measured.
const SAMPLE_ROWS: usize = 4096;
/// The rows on which each column's bandwidth is chosen.
const BANDWIDTH_ROWS: usize = 256;
/// The most columns that fill another. More add little, and slow the search.
const PREDICTORS: usize = 8;
/// A batch of fewer rows is likely one of many, so the donors that it needs are kept.
const FEW_QUERIES: usize = 256;

/// Rows to fill other rows' gaps from. Each call takes the table that it was made for.
///
/// ```
/// use mixdist::neighbors::SoftDonors;
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let cells = ndarray::array![[0.0, 0.0, 1.0, 1.0, 1.0], [10.0, 12.0, 90.0, 92.0, f64::NAN]];
/// let (table, runtime) = (Table::new(cells.view())?, Runtime::default());
/// let kinds = [Kind::Nominal, Kind::Numeric];
/// let metric = Metric::fit(table, &kinds, &Weighting::Equal, Missing::Expected, &runtime)?;
/// let donors = SoftDonors::new(&metric, table, None, 2, &runtime)?;
/// assert_eq!(donors.fill(table, table, &runtime)?, [vec![], vec![91.0]]);
/// # Ok::<(), mixdist::Error>(())
/// ```
#[derive(Debug)]
pub struct SoftDonors {
    metric: Metric,
    k: usize,
    /// The eligible rows, in an order that follows from their cells.
    rows: Vec<u32>,
    /// By column, of the first of those rows.
    bins: Vec<Bins>,
    kept: Vec<OnceLock<Option<ColumnDonors>>>,
}

/// The rows that have one column, with only the cells that predict it.
#[derive(Debug)]
struct ColumnDonors {
    predictors: Vec<usize>,
    voters: Voters,
    bandwidth: f64,
}

impl SoftDonors {
    /// All rows of `table`, or those marked in `eligible`, to vote by the `k` nearest.
    pub fn new(
        metric: &Metric,
        table: Table,
        eligible: Option<&[bool]>,
        k: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        metric.require_fit(table)?;
        let rows = table.marked_rows(eligible)?;
        let rows = shuffled_rows(metric, table, (table, &[]), &rows, rows.len())?;
        let sample = table.take(&rows[..rows.len().min(SAMPLE_ROWS)])?;
        let bins = runtime.map(metric.columns().iter().enumerate(), |(column, fitted)| {
            Bins::of(Table::of(&sample).column(column), fitted.kind)
        })?;
        let kept = memory::collect(bins.iter().map(|_| OnceLock::new()))?;
        Ok(Self { metric: metric.clone(), k, rows, bins, kept })
    }

    /// Per column, values for the missing cells of `queries` in row order: the weighted median or
    /// mode of the donors. NaN where there is none.
    pub fn fill(&self, table: Table, queries: Table, runtime: &Runtime) -> Result<Vec<Vec<f64>>> {
        self.metric.require_fit(queries)?;
        self.metric.require_fit(table)?;
        let fits = self.rows.iter().take(SAMPLE_ROWS).all(|&row| (row as usize) < table.rows());
        require!(fits && self.rows.len() <= table.rows(), "the table must be the donors' own");
        runtime.map(self.kept.iter().enumerate(), |(column, kept)| {
            let gaps = (0..).zip(queries.column(column)).filter(|each| each.1.is_nan());
            let gaps = memory::collect(gaps.map(|each| each.0))?;
            if gaps.is_empty() {
                return Ok(Vec::new());
            }
            let passing;
            let donors = match kept.get() {
                Some(donors) => donors,
                None => {
                    let built = self.donors_of(column, table, runtime)?;
                    if queries.rows() < FEW_QUERIES {
                        kept.get_or_init(|| built)
                    } else {
                        passing = built;
                        &passing
                    }
                }
            };
            let Some(ColumnDonors { predictors, voters, bandwidth }) = donors else {
                return memory::filled(f64::NAN, gaps.len());
            };
            let (asked, kind) =
                (queries.pick(predictors, &gaps)?, self.metric.columns()[column].kind);
            let found = voters.typical(
                Table::of(&asked),
                kind,
                (self.k, Vote::Soft(*bandwidth)),
                runtime,
            )?;
            Ok(found.into_raw_vec_and_offset().0)
        })
    }

    /// `None` if no other column counts.
    fn donors_of(
        &self,
        column: usize,
        table: Table,
        runtime: &Runtime,
    ) -> Result<Option<ColumnDonors>> {
        let (predictors, columns): (Vec<usize>, Vec<Column>) =
            self.predictors(column)?.into_iter().unzip();
        if predictors.is_empty() {
            return Ok(None);
        }
        let has_it = |row: &u32| !table.cell(*row as usize, column).is_nan();
        let rows = memory::collect(self.rows.iter().copied().filter(has_it))?;
        let (cells, values) = (table.pick(&predictors, &rows)?, table.pick(&[column], &rows)?);
        let targets = match self.metric.columns()[column].kind {
            Kind::Numeric | Kind::Ordinal => Targets::Numbers(Table::of(&values)),
            Kind::Nominal | Kind::Asymmetric => {
                Targets::Classes(Table::of(&values), u32::MAX as usize)
            }
        };
        let metric = self.metric.with_columns(columns)?.for_donors();
        let voters = Voters::new(&metric, Table::of(&cells), None, targets, runtime)?;
        let tried = memory::collect(0..rows.len().min(BANDWIDTH_ROWS) as u32)?;
        let bandwidth = voters.bandwidth_for(Table::of(&cells), &tried, self.k, runtime)?;
        Ok(Some(ColumnDonors { predictors, voters, bandwidth }))
    }

    /// The columns that go most with this one, each weighted by the square of its association.
    fn predictors(&self, column: usize) -> Result<Vec<(usize, Column)>> {
        let mut found = memory::with_capacity(self.metric.terms().len())?;
        for term in self.metric.terms().iter().filter(|term| term.column != column) {
            let fitted = self.metric.columns()[term.column];
            let strength = self.bins[column].cramers_v(&self.bins[term.column])?;
            // Where nothing goes with it, all count alike.
            let weight = fitted.weight * (strength * strength + 1e-4);
            found.push((term.column, Column { weight, ..fitted }));
        }
        let share = |each: &(usize, Column)| (each.1.weight * each.1.expected) as f32;
        found.sort_by(|a, b| share(b).total_cmp(&share(a)));
        found.truncate(PREDICTORS);
        Ok(found)
    }
}
