//! What fitting learns about a column, over the whole table or within groups of rows.

use super::{Distribution, Kind, Table, rows_by_label};
use crate::error::require;
use crate::{Result, Runtime};

/// One column to summarise.
#[derive(Clone, Copy, Debug)]
pub struct Observations<'a> {
    /// Its cells.
    pub cells: &'a [f64],
    /// How many rows each cell stands for, if not one.
    pub counts: Option<&'a [f64]>,
    /// How cells are compared.
    pub kind: Kind,
    /// Winsorise a numeric column to this inner quantile and its mirror.
    pub clip_quantile: Option<f64>,
}

/// Statistics of a column's observed cells, in its own units, after any winsorising.
#[derive(Clone, Debug)]
pub struct Summary {
    /// The smallest value; NaN in an empty column.
    pub low: f64,
    /// The largest value.
    pub high: f64,
    /// Gini's mean difference, or 1 − Σp² for unordered kinds.
    pub spread: f64,
    /// The chance that two cells differ.
    pub diversity: f64,
    /// The median or the mode.
    pub typical: f64,
    /// Of a numeric column: its distinct values if they are few, else quantiles.
    pub knots: Vec<f64>,
}

/// Summarises each column, keeping knots for an embedding of the resolution `bins`.
pub fn summarize(columns: &[Observations], bins: usize, runtime: &Runtime) -> Result<Vec<Summary>> {
    let per_task = (1 << 14) / columns.first().map_or(1, |column| column.cells.len().max(1));
    let summaries = runtime.map(columns.chunks(per_task.max(1)), |columns| {
        columns.iter().map(|column| summarize_one(column, bins)).collect::<Result<Vec<_>>>()
    })?;
    Ok(summaries.concat())
}

fn summarize_one(column: &Observations, bins: usize) -> Result<Summary> {
    let Observations { cells, counts, kind, clip_quantile } = *column;
    let mut distribution = match counts {
        Some(counts) => {
            require!(counts.len() == cells.len(), "one count per cell is needed");
            Distribution::of_counted(cells, counts)
        }
        None => Distribution::of(cells, kind),
    };
    if let (Kind::Numeric, Some(tail)) = (kind, clip_quantile) {
        let (low, high) = (distribution.quantile(tail), distribution.quantile(1.0 - tail));
        if low < high {
            distribution = distribution.winsorised(low, high);
        }
    }
    Ok(Summary {
        low: distribution.lower_quantile(0.0),
        high: distribution.lower_quantile(1.0),
        spread: distribution.spread(kind),
        diversity: distribution.diversity(),
        typical: distribution.typical(kind),
        knots: match kind {
            Kind::Numeric => knots(&distribution, bins),
            _ => Vec::new(),
        },
    })
}

fn knots(distribution: &Distribution, bins: usize) -> Vec<f64> {
    if distribution.values().len() <= bins {
        return distribution.values().to_vec();
    }
    let quantiles = |count: usize| {
        let share = |step: usize| step as f64 / count as f64;
        let mut knots: Vec<f64> =
            (1..count).map(|step| distribution.lower_quantile(share(step))).collect();
        knots.dedup();
        knots
    };
    // A value that fills most rows takes most quantiles, so the rest get finer ones.
    let wanted = bins / 2;
    let counts = (0..=20).map(|step| (wanted as f64 * 1.25_f64.powi(step)) as usize);
    let mut knots = Vec::new();
    for finer in counts.map(quantiles).take_while(|finer| finer.len() <= wanted + wanted / 4) {
        knots = finer;
        if knots.len() + 1 >= wanted {
            break;
        }
    }
    knots
}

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
        let grouped: Vec<f64> = (groups.iter().flatten()).map(|&row| cells[row as usize]).collect();
        let spread = |of: &Distribution| match of.observed() {
            n if n < 2.0 => f64::NAN,
            n => of.spread(kind) * (n / (n - 1.0)),
        };
        let centre = |of: &Distribution| match kind.is_ordered() {
            true => of.mean(),
            false => of.typical(kind),
        };
        let overall = Distribution::of(&grouped, kind);
        let (overall_spread, overall_value) = (spread(&overall), centre(&overall));
        let mut rest = &grouped[..];
        let summaries = groups.iter().map(|rows| {
            runtime.check()?;
            let within = Distribution::of(&rest[..rows.len()], kind);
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
