//! Each column within each group of rows.

use super::separation::{Reference, Side, separation};
use super::{Distribution, Kind, Table, rows_by_label};
use crate::error::require;
use crate::{Result, Runtime, memory};

/// One column within one group of rows, beside the same column over all grouped rows.
#[derive(Clone, Copy, Debug)]
pub struct GroupSummary {
    /// How much smaller the mean difference of distinct pairs is within the group, in the
    /// column's units. NaN with under two observed cells.
    pub tightening: f64,
    /// 1 − (the mean difference within the group + that among the other grouped rows) / (2 × that
    /// between the two). NaN without other rows, or with too few observed cells.
    pub separation: f64,
    /// The group's mean. In an unordered column, the level whose share most exceeds its share
    /// among the other rows, and of such levels the commonest.
    pub value: f64,
    /// The overall mean, or the overall mode.
    pub overall_value: f64,
    /// The share of the group's cells that equal `value`.
    pub share: f64,
    /// The share of all cells that equal `value`.
    pub overall_share: f64,
}

/// Summaries by column, then by label. Rows with a negative label are left out.
///
/// Gaps are left out too, except from the separation of a column that has one of `gap_costs`: how
/// much a gap differs from any value, in the column's units.
///
/// ```
/// use mixdist::{Kind, Runtime, Table, table::summarize_groups};
///
/// let cells = ndarray::array![[1.0, 1.0, 5.0, 5.0]];
/// let (table, runtime) = (Table::new(cells.view())?, Runtime::default());
/// let found = summarize_groups(table, &[Kind::Numeric], &[None], &[0, 0, 1, 1], &runtime)?;
/// assert_eq!((found[0][1].separation, found[0][1].value), (1.0, 5.0));
/// # Ok::<(), mixdist::Error>(())
/// ```
pub fn summarize_groups(
    table: Table,
    kinds: &[Kind],
    gap_costs: &[Option<f64>],
    labels: &[i64],
    runtime: &Runtime,
) -> Result<Vec<Vec<GroupSummary>>> {
    table.require_columns(kinds.len())?;
    require!(gap_costs.len() == kinds.len(), "one gap cost per column is needed");
    let groups = rows_by_label(labels, table.rows())?;
    runtime.expect(kinds.len());
    runtime.map(kinds.iter().enumerate(), |(column, &kind)| {
        let summaries =
            summarize_column(table.column(column), kind, gap_costs[column], &groups, runtime);
        runtime.advance(1);
        summaries
    })
}

fn summarize_column(
    cells: &[f64],
    kind: Kind,
    gap_cost: Option<f64>,
    groups: &[Vec<u32>],
    runtime: &Runtime,
) -> Result<Vec<GroupSummary>> {
    let mut grouped = memory::with_capacity(groups.iter().map(Vec::len).sum())?;
    for rows in groups {
        grouped.extend(rows.iter().map(|&row| cells[row as usize]));
    }
    let spread = |side: Side| match side.observed {
        n if n < 2.0 => f64::NAN,
        n => side.inside / (n * (n - 1.0)),
    };
    let overall = Distribution::of(&grouped, kind)?;
    let (all, reference) =
        (Side::of(&overall, grouped.len() as f64, kind), Reference::new(&overall, kind)?);
    let overall_value = if kind.is_ordered() { overall.mean() } else { overall.typical(kind) };
    let (mut summaries, mut start) = (memory::with_capacity(groups.len())?, 0);
    for rows in groups {
        runtime.check()?;
        let within = Distribution::of(&grouped[start..][..rows.len()], kind)?;
        start += rows.len();
        let own = Side::of(&within, rows.len() as f64, kind);
        let between = reference.summed_difference(&within) - own.inside;
        let rest = Side {
            rows: all.rows - own.rows,
            observed: all.observed - own.observed,
            inside: (all.inside - own.inside - 2.0 * between).max(0.0),
        };
        let value =
            if kind.is_ordered() { within.mean() } else { telling_level(&within, &overall) };
        summaries.push(GroupSummary {
            tightening: spread(all) - spread(own),
            separation: separation(own, rest, between, gap_cost),
            value,
            overall_value,
            share: within.share_of(value),
            overall_share: overall.share_of(value),
        });
    }
    Ok(summaries)
}

/// The excess of a share over that among the other rows is in proportion to its excess over the
/// overall share. It is compared as a whole number, so that ties are exact.
fn telling_level(within: &Distribution, overall: &Distribution) -> f64 {
    let excess = |&(level, count): &(f64, f64)| {
        let expected = overall.count_of(level) as i64 * within.observed() as i64;
        std::cmp::Reverse((count as i64 * overall.observed() as i64 - expected, count as i64))
    };
    within.counted().min_by_key(excess).map_or(f64::NAN, |(level, _)| level)
}
