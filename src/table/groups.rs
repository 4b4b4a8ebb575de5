//! Each column within each group of rows.

use super::{Distribution, Kind, Table, rows_by_label};
use crate::{Result, Runtime, memory};

/// One column within one group of rows, beside the same column over all grouped rows.
#[derive(Clone, Copy, Debug)]
pub struct GroupSummary {
    /// How much smaller the mean difference of distinct pairs is within the group, in the
    /// column's units. NaN with under two observed cells.
    pub tightening: f64,
    /// The group's mean, or its mode in an unordered column.
    pub value: f64,
    /// The overall mean, or the overall mode.
    pub overall_value: f64,
    /// The share of the group's cells that equal `value`.
    pub share: f64,
    /// The share of all cells that equal `value`.
    pub overall_share: f64,
}

/// Summaries by column, then by label. Rows with a negative label are left out.
pub fn summarize_groups(
    table: Table,
    kinds: &[Kind],
    labels: &[i64],
    runtime: &Runtime,
) -> Result<Vec<Vec<GroupSummary>>> {
    table.require_columns(kinds.len())?;
    let groups = rows_by_label(labels, table.rows())?;
    runtime.map(kinds.iter().enumerate(), |(column, &kind)| {
        let cells = table.column(column);
        let grouped: Vec<f64> =
            memory::collect(groups.iter().flatten().map(|&row| cells[row as usize]))?;
        let spread = |of: &Distribution| match of.observed() {
            n if n < 2.0 => f64::NAN,
            n => of.spread(kind) * (n / (n - 1.0)),
        };
        let centre = |of: &Distribution| match kind.is_ordered() {
            true => of.mean(),
            false => of.typical(kind),
        };
        let overall = Distribution::of(&grouped, kind)?;
        let (overall_spread, overall_value) = (spread(&overall), centre(&overall));
        let mut rest = &grouped[..];
        let summaries = groups.iter().map(|rows| {
            runtime.check()?;
            let within = Distribution::of(&rest[..rows.len()], kind)?;
            rest = &rest[rows.len()..];
            let value = centre(&within);
            Ok(GroupSummary {
                tightening: overall_spread - spread(&within),
                value,
                overall_value,
                share: within.share_of(value),
                overall_share: overall.share_of(value),
            })
        });
        summaries.collect()
    })
}
