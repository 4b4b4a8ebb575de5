//! How alike two tables are, before and after matching.

use crate::error::require;
use crate::{Column, Result, Runtime, Table, memory};

/// What a [`Line`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// The values of an ordered column.
    Value,
    /// Having the level with this code.
    Level(usize),
    /// Lacking the cell.
    Gap,
}

/// One feature of a column, in the left and the right table.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// Which feature.
    pub feature: Feature,
    /// The difference of the means, over the root of the mean variance before matching.
    pub before: f64,
    /// The same among the matched rows.
    pub after: f64,
    /// Of the matched rows.
    pub means: [f64; 2],
    /// Of the matched rows, left over right.
    pub variance_ratio: f64,
}

/// How the tables differ in one column.
#[derive(Clone, Debug)]
pub struct Balance {
    /// One for its values or for each level, and one for gaps if it has any.
    pub lines: Vec<Line>,
    /// Whether any cell shows which table its row is in.
    pub tells_apart: bool,
}

/// The balance of each column, given the left and the right row of each pair. A matched left row
/// counts once, and shares that count among its partners.
pub fn balance(
    columns: &[Column],
    tables: [Table; 2],
    pairs: [&[u32]; 2],
    runtime: &Runtime,
) -> Result<Vec<Balance>> {
    require!(pairs[0].len() == pairs[1].len(), "each pair needs two rows");
    for (table, rows) in tables.iter().zip(pairs) {
        table.require_columns(columns.len())?;
        require!(rows.iter().all(|&row| (row as usize) < table.rows()), "a paired row is absent");
    }
    let mut partners = memory::zeroed::<u32>(tables[0].rows())?;
    pairs[0].iter().for_each(|&row| partners[row as usize] += 1);
    let matched = |side: usize| {
        let mut weights = memory::zeroed::<f64>(tables[side].rows())?;
        for (&left, &row) in pairs[0].iter().zip(pairs[side]) {
            weights[row as usize] += f64::from(partners[left as usize]).recip();
        }
        let mut rows = Vec::new();
        for row in weights.into_iter().enumerate().filter(|row| row.1 > 0.0) {
            memory::push(&mut rows, row)?;
        }
        Result::Ok(rows)
    };
    let matched = [matched(0)?, matched(1)?];
    runtime.map(columns.iter().enumerate(), |(position, column)| {
        let cells = tables.map(|table| table.column(position));
        let all = |side: usize| Tally::of(column, cells[side].iter().map(|&cell| (cell, 1.0)));
        let paired = |side: usize| {
            Tally::of(column, matched[side].iter().map(|&(row, weight)| (cells[side][row], weight)))
        };
        compare(column, [all(0)?, all(1)?, paired(0)?, paired(1)?])
    })
}

/// Some weighted cells of a column.
#[derive(Default)]
struct Tally {
    gaps: f64,
    observed: f64,
    squared_weights: f64,
    levels: Vec<f64>,
    /// Values are counted from here, in ranges, so that equal ones have no variance.
    origin: f64,
    sum: f64,
    squares: f64,
    low: f64,
    high: f64,
}

impl Tally {
    fn of(column: &Column, cells: impl Iterator<Item = (f64, f64)> + Clone) -> Result<Self> {
        let origin =
            cells.clone().map(|each| each.0).find(|cell| !cell.is_nan()).unwrap_or(f64::NAN);
        let mut tally = Self { origin, low: origin, high: origin, ..Self::default() };
        let per_range = column.range.recip();
        for (cell, weight) in cells {
            if cell.is_nan() {
                tally.gaps += weight;
            } else if column.kind.is_ordered() {
                let value = (cell - origin) * per_range;
                tally.observed += weight;
                tally.squared_weights += weight * weight;
                tally.sum += weight * value;
                tally.squares += weight * value * value;
                tally.low = if cell < tally.low { cell } else { tally.low };
                tally.high = if cell > tally.high { cell } else { tally.high };
            } else {
                let code = cell as u32 as usize;
                if let Some(more) =
                    (code + 1).checked_sub(tally.levels.len()).filter(|&more| more > 0)
                {
                    memory::reserve(&mut tally.levels, more)?;
                    tally.levels.resize(code + 1, 0.0);
                }
                tally.levels[code] += weight;
            }
        }
        tally.observed += tally.levels.iter().sum::<f64>();
        Ok(tally)
    }

    /// The mean, and the variance in squared ranges.
    fn moments(&self, feature: Feature, range: f64) -> (f64, f64) {
        let share = match feature {
            Feature::Level(code) => self.levels.get(code).unwrap_or(&0.0) / self.observed,
            Feature::Gap => self.gaps / (self.gaps + self.observed),
            Feature::Value => {
                let mean = self.sum / self.observed;
                let squares = (self.squares - self.sum * mean).max(0.0);
                let freedom = self.observed - self.squared_weights / self.observed;
                return (
                    self.origin + mean * range,
                    if squares > 0.0 { squares / freedom } else { 0.0 },
                );
            }
        };
        (share, share * (1.0 - share))
    }
}

/// The tallies are of all left and right rows, and then of the matched ones.
fn compare(column: &Column, tallies: [Tally; 4]) -> Result<Balance> {
    let [left, right, ..] = &tallies;
    let levels = column.levels.max(left.levels.len()).max(right.levels.len());
    let features = column.kind.is_ordered().then_some(Feature::Value).into_iter();
    let features =
        features.chain((0..levels).filter(|_| !column.kind.is_ordered()).map(Feature::Level));
    let gaps = (left.gaps + right.gaps > 0.0).then_some(Feature::Gap);
    let lines = memory::collect(features.chain(gaps).map(|feature| {
        let range = if feature == Feature::Value { column.range } else { 1.0 };
        let [a, b, c, d] = tallies.each_ref().map(|tally| tally.moments(feature, range));
        let standardised = |difference: f64| match difference == 0.0 {
            true => 0.0,
            false => difference / range / ((a.1 + b.1) / 2.0).sqrt(),
        };
        let (before, after) = (standardised(a.0 - b.0), standardised(c.0 - d.0));
        Line { feature, before, after, means: [c.0, d.0], variance_ratio: c.1 / d.1 }
    }))?;
    let overlap = match column.kind.is_ordered() {
        true => left.low <= right.high && right.low <= left.high,
        false => left.levels.iter().zip(&right.levels).any(|(&a, &b)| a > 0.0 && b > 0.0),
    };
    let (rows, shared_gaps) =
        ([left, right].map(|t| t.gaps + t.observed), left.gaps.min(right.gaps));
    Ok(Balance { lines, tells_apart: !overlap && shared_gaps == 0.0 && rows[0].min(rows[1]) > 1.0 })
}
