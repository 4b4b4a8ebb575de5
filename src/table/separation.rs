//! How far apart two sets of cells lie, beside how far each set's own cells lie from each other.

use super::{Distribution, Kind, Table};
use crate::error::require;
use crate::{Result, Runtime, memory};

/// A distribution that gives the summed difference of its cells to those of any other, in time
/// that grows with the other's size alone.
pub(super) struct Reference<'a> {
    cells: &'a Distribution,
    /// For each distinct value, its summed difference to the lower cells and to the higher ones.
    /// Empty if differences have no size.
    sums: Vec<[f64; 2]>,
}

impl<'a> Reference<'a> {
    pub fn new(cells: &'a Distribution, kind: Kind) -> Result<Self> {
        let values = if kind.is_ordered() { cells.values() } else { &[] };
        let mut sums = memory::filled([0.0; 2], values.len())?;
        for (up, down) in (1..values.len()).zip((1..values.len()).rev()) {
            sums[up][0] = sums[up - 1][0] + (values[up] - values[up - 1]) * cells.before(up);
            let higher = cells.observed() - cells.before(down);
            sums[down - 1][1] = sums[down][1] + (values[down] - values[down - 1]) * higher;
        }
        Ok(Self { cells, sums })
    }

    pub fn summed_difference(&self, other: &Distribution) -> f64 {
        let (values, total) = (self.cells.values(), self.cells.observed());
        let mut next = 0;
        let to_all = |(value, count): (f64, f64)| {
            next = self.cells.position_from(next, value);
            if self.sums.is_empty() {
                return count * (total - self.cells.count_at(next, value));
            }
            let lower = self.cells.before(next);
            let down = next.checked_sub(1).map(|i| self.sums[i][0] + (value - values[i]) * lower);
            let up = values.get(next).map(|v| self.sums[next][1] + (v - value) * (total - lower));
            count * (down.unwrap_or(0.0) + up.unwrap_or(0.0))
        };
        other.counted().map(to_all).sum()
    }
}

/// How much some rows are.
#[derive(Clone, Copy)]
pub(super) struct Size {
    count: f64,
    pub weight: f64,
    /// The sum of their squared weights.
    squares: f64,
}

impl Size {
    fn unweighted(count: f64) -> Self {
        Self { count, weight: count, squares: count }
    }

    pub fn of<'a>(weights: impl Iterator<Item = &'a f64>) -> Self {
        weights.fold(Self::unweighted(0.0), |Self { count, weight, squares }, own| Self {
            count: count + 1.0,
            weight: weight + own,
            squares: squares + own * own,
        })
    }

    pub fn without(self, part: Self) -> Self {
        let Self { count, weight, squares } = part;
        Self {
            count: self.count - count,
            weight: self.weight - weight,
            squares: self.squares - squares,
        }
    }

    /// The weight of the ordered pairs of different rows; NaN without any.
    pub fn pairs(self) -> f64 {
        if self.count < 2.0 { f64::NAN } else { self.weight * self.weight - self.squares }
    }
}

/// One of two sets of cells.
#[derive(Clone, Copy)]
pub(super) struct Side {
    /// With the gaps.
    pub rows: Size,
    pub observed: Size,
    /// The summed difference over all ordered pairs of observed cells.
    pub inside: f64,
}

impl Side {
    /// Of cells that stand for one row each.
    pub fn of(cells: &Distribution, rows: f64, kind: Kind) -> Self {
        let count = cells.observed();
        let (rows, observed) = (Size::unweighted(rows), Size::unweighted(count));
        Self { rows, observed, inside: cells.spread(kind) * count * count }
    }
}

/// 1 − (the mean difference inside `a` + that inside `b`) / (2 × that between them), which is the
/// energy distance on a scale up to 1. `between` is summed over the pairs of observed cells.
///
/// With a `gap_cost`, a gap differs from any value by that much; without, it is left out.
pub(super) fn separation(a: Side, b: Side, between: f64, gap_cost: Option<f64>) -> f64 {
    let size = |side: Side| if gap_cost.is_some() { side.rows } else { side.observed };
    let charge = |a: Side, b: Side| {
        let gaps = |side: Side| side.rows.weight - side.observed.weight;
        gap_cost.unwrap_or(0.0) * (a.observed.weight * gaps(b) + b.observed.weight * gaps(a))
    };
    // A lone row has no spread, but one cell among gaps says nothing of the others.
    let inside = |side: Side| match size(side).count == 1.0 && side.rows.count == 1.0 {
        true => 0.0,
        false => (side.inside + charge(side, side)) / size(side).pairs(),
    };
    match (inside(a) + inside(b), between + charge(a, b)) {
        (inside, _) if inside.is_nan() => f64::NAN,
        (_, between) if between <= 0.0 => 0.0,
        (inside, between) => 1.0 - inside * size(a).weight * size(b).weight / (2.0 * between),
    }
}

/// What is kept of a fitted column.
#[derive(Clone, Copy, Debug)]
pub struct Sketch<'a> {
    /// How cells are compared.
    pub kind: Kind,
    /// Values that stand for the column's cells.
    pub values: &'a [f64],
    /// How many cells each value stands for.
    pub counts: &'a [f64],
}

/// The separation of each column of `table` from its sketch: about 0 for a like column, up to 1.
/// Gaps are left out; NaN if too few cells remain.
///
/// ```
/// use mixdist::table::{Sketch, drift};
/// use mixdist::{Kind, Runtime, Table};
///
/// let fitted = Sketch { kind: Kind::Nominal, values: &[0.0], counts: &[40.0] };
/// let cells = ndarray::array![[0.0, 0.0, 0.0], [1.0, 1.0, 1.0]];
/// assert_eq!(drift(Table::new(cells.view())?, &[fitted; 2], &Runtime::default())?, [0.0, 1.0]);
/// # Ok::<(), mixdist::Error>(())
/// ```
pub fn drift(table: Table, sketches: &[Sketch], runtime: &Runtime) -> Result<Vec<f64>> {
    table.require_columns(sketches.len())?;
    runtime.map(sketches.iter().enumerate(), |(column, &Sketch { kind, values, counts })| {
        require!(counts.len() == values.len(), "one count per value is needed");
        let fitted = Distribution::of_counted(values, counts)?;
        let new = Distribution::of(table.column(column), kind)?;
        let between = Reference::new(&fitted, kind)?.summed_difference(&new);
        let old_side = Side::of(&fitted, fitted.observed(), kind);
        Ok(separation(old_side, Side::of(&new, table.rows() as f64, kind), between, None))
    })
}
