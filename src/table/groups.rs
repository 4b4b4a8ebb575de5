//! Each column within each group of rows.

use super::separation::{Reference, Side, Size, separation};
use super::{Distribution, Kind, Table, rows_by_label, sort_key};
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
    /// The group's mean. In a column of levels, the one whose share most exceeds its share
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
    summarize_weighted_groups(table, kinds, gap_costs, labels, None, runtime)
}

/// [`summarize_groups`], with each row counting by its weight, which is 0 or at least 1.
pub fn summarize_weighted_groups(
    table: Table,
    kinds: &[Kind],
    gap_costs: &[Option<f64>],
    labels: &[i64],
    weights: Option<&[f64]>,
    runtime: &Runtime,
) -> Result<Vec<Vec<GroupSummary>>> {
    table.require_columns(kinds.len())?;
    require!(gap_costs.len() == kinds.len(), "one gap cost per column is needed");
    require!(weights.is_none_or(|w| w.len() == table.rows()), "one weight per row is needed");
    let mut groups = rows_by_label(labels, table.rows())?;
    if let Some(weights) = weights {
        groups.iter_mut().for_each(|rows| rows.retain(|&row| weights[row as usize] > 0.0));
    }
    let weights = weights.map(|weights| by_group(weights, &groups)).transpose()?;
    runtime.expect(kinds.len());
    runtime.map(kinds.iter().enumerate(), |(column, &kind)| {
        let cells = (&by_group(table.column(column), &groups)?[..], weights.as_deref());
        let summaries = summarize_column(cells, kind, gap_costs[column], &groups, runtime);
        runtime.advance(1);
        summaries
    })
}

/// The values of the rows, group after group.
fn by_group(values: &[f64], groups: &[Vec<u32>]) -> Result<Vec<f64>> {
    let mut grouped = memory::with_capacity(groups.iter().map(Vec::len).sum())?;
    for rows in groups {
        grouped.extend(rows.iter().map(|&row| values[row as usize]));
    }
    Ok(grouped)
}

/// The cells and their weights stand [by group](by_group).
fn summarize_column(
    (cells, weights): (&[f64], Option<&[f64]>),
    kind: Kind,
    gap_cost: Option<f64>,
    groups: &[Vec<u32>],
    runtime: &Runtime,
) -> Result<Vec<GroupSummary>> {
    let spread = |side: Side| side.inside / side.observed.pairs();
    let describe = |rows: std::ops::Range<usize>| {
        let (cells, weights) = (&cells[rows.clone()], weights.map(|weights| &weights[rows]));
        let Some(weights) = weights else {
            let found = Distribution::of(cells, kind)?;
            return Ok((Side::of(&found, cells.len() as f64, kind), found));
        };
        let found = Distribution::of_counted(cells, weights)?;
        let observed = weights.iter().zip(cells).filter(|(_, cell)| !cell.is_nan());
        let (rows, observed) = (Size::of(weights.iter()), Size::of(observed.map(|each| each.0)));
        let inside = found.spread(kind) * observed.weight * observed.weight;
        Result::Ok((Side { rows, observed, inside }, found))
    };
    let (all, overall) = describe(0..cells.len())?;
    let reference = Reference::new(&overall, kind)?;
    let overall_value = if kind.is_ordered() { overall.mean() } else { overall.typical(kind) };
    let (mut summaries, mut start) = (memory::with_capacity(groups.len())?, 0);
    for rows in groups {
        runtime.check()?;
        let (own, within) = describe(start..start + rows.len())?;
        start += rows.len();
        let between = reference.summed_difference(&within) - own.inside;
        let rest = Side {
            rows: all.rows.without(own.rows),
            observed: all.observed.without(own.observed),
            inside: (all.inside - own.inside - 2.0 * between).max(0.0),
        };
        let value = match kind {
            Kind::Numeric => within.mean(),
            Kind::Ordinal | Kind::Nominal | Kind::Asymmetric => telling_level(&within, &overall),
        };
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
/// overall share. It is compared without a division, so that ties of counts are exact.
fn telling_level(within: &Distribution, overall: &Distribution) -> f64 {
    let excess = |&(level, count): &(f64, f64)| {
        let excess = count * overall.observed() - overall.count_of(level) * within.observed();
        std::cmp::Reverse((sort_key(excess), sort_key(count)))
    };
    within.counted().min_by_key(excess).map_or(f64::NAN, |(level, _)| level)
}
