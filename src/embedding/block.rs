//! The features of one column.

use std::ops::Range;

use crate::error::require;
use crate::table::MAX_ROWS;
use crate::{Column, Kind, Result, Table, memory};

/// The features that one cell lights in full.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lit {
    /// The thresholds passed, or the level code plus one.
    pub count: u32,
    /// The cell's row plus one if it leaves a [`Remainder`], else 0.
    odd_row: u32,
}

/// What a value off the knots adds, in multiples of the amplitudes.
///
/// It lies on a feature that no fitted row lights, and so adds exactly its square to the
/// distance from each of them.
pub struct Remainder {
    /// Of the first feature after the lit ones.
    pub next: f64,
    pub spare: usize,
    pub amount: f64,
}

#[derive(Debug)]
pub struct Block {
    pub column: usize,
    pub amplitudes: Vec<f64>,
    fitted: Column,
    offset: usize,
    fill: f64,
    /// Halfway between knots for a number, so that it is rounded to the nearer one.
    thresholds: Vec<f64>,
}

impl Block {
    pub fn new(
        column: usize,
        fitted: &Column,
        share: f64,
        knots: &[f64],
        fill: f64,
        bins: usize,
        offset: usize,
    ) -> Result<Self> {
        let size = match fitted.kind {
            Kind::Numeric => (bins + knots.len()) as f64,
            Kind::Ordinal => fitted.range,
            Kind::Nominal | Kind::Asymmetric => fitted.levels as f64,
        };
        require!(size < MAX_ROWS as f64, "column {column} has too many levels");
        memory::ensure(32.0 * size, "the features", "use fewer bins")?;
        let (knots, rounds) = match fitted.kind {
            Kind::Numeric => (with_filler(fitted, knots, bins)?, true),
            Kind::Ordinal => {
                let steps = (0..=fitted.range as u32).map(|i| fitted.low + f64::from(i));
                (memory::collect(steps)?, false)
            }
            Kind::Nominal | Kind::Asymmetric => (Vec::new(), false),
        };
        let gaps = || knots.array_windows();
        let thresholds = gaps().map(|&[low, high]| match low.midpoint(high) {
            middle if rounds && middle > low => middle,
            _ => high,
        });
        let lengths = gaps().map(|[low, high]| (high - low) / fitted.range).chain([1.0, 1.0]);
        let amplitudes = match fitted.kind.is_ordered() {
            true => memory::collect(lengths.map(|length| (length * share).sqrt()))?,
            false => memory::filled((share / 2.0).sqrt(), fitted.levels + 1)?,
        };
        let thresholds = memory::collect(thresholds)?;
        Ok(Self { column, amplitudes, fitted: *fitted, offset, fill, thresholds })
    }

    pub fn features(&self) -> Range<usize> {
        self.offset..self.offset + self.amplitudes.len()
    }

    pub fn thresholds(&self) -> &[f64] {
        &self.thresholds
    }

    /// The features of which a value lights all up to its own.
    pub fn thermometer(&self) -> Range<usize> {
        self.offset..self.offset + self.thresholds.len()
    }

    #[inline(always)]
    fn value(&self, table: Table, row: usize) -> f64 {
        let cell = table.cell(row, self.column);
        if cell.is_nan() { self.fill } else { cell }
    }

    #[inline(always)]
    pub fn light(&self, table: Table, row: usize) -> Lit {
        let (value, Column { kind, low, range, levels, .. }) =
            (self.value(table, row), self.fitted);
        let between_levels = match kind {
            Kind::Numeric => false,
            Kind::Ordinal => value != f64::from(value as i32),
            Kind::Nominal | Kind::Asymmetric => {
                return Lit { count: (value as u32).min(levels as u32) + 1, odd_row: 0 };
            }
        };
        let odd = value < low || value - low > range || between_levels;
        Lit {
            count: self.thresholds.partition_point(|&threshold| threshold <= value) as u32,
            odd_row: if odd { row as u32 + 1 } else { 0 },
        }
    }

    /// The features that are lit in full.
    #[inline(always)]
    pub fn run(&self, lit: &Lit) -> Range<usize> {
        let end = self.offset + lit.count as usize;
        (if self.fitted.kind.is_ordered() { self.offset } else { end - 1 })..end
    }

    /// The last of them, which identifies the run.
    #[inline(always)]
    pub fn last(&self, lit: &Lit) -> Option<usize> {
        (lit.count as usize).checked_sub(1).map(|last| self.offset + last)
    }

    #[inline(always)]
    pub fn remainder(&self, lit: &Lit, table: Table) -> Option<Remainder> {
        let value = self.value(table, lit.odd_row.checked_sub(1)? as usize);
        let position = (value - self.fitted.low) / self.fitted.range;
        let below = self.thermometer().end;
        let (next, spare, square) = if position < 0.0 {
            (0.0, below, -position)
        } else if position > 1.0 {
            (0.0, below + 1, position - 1.0)
        } else {
            // An ordinal between two levels: f² + f(1 − f) = f, and likewise from the other side.
            let fraction = value.fract();
            (fraction, below + 1, fraction * (1.0 - fraction) / self.fitted.range)
        };
        Some(Remainder { next, spare, amount: square.sqrt() })
    }
}

/// The ends of the range and the knots between them, with every long gap cut evenly.
fn with_filler(fitted: &Column, knots: &[f64], bins: usize) -> Result<Vec<f64>> {
    let high = fitted.low + fitted.range;
    let mut filled = vec![fitted.low];
    for &knot in knots.iter().filter(|&&knot| knot < high).chain([&high]) {
        let start = filled[filled.len() - 1];
        if knot > start {
            let pieces = ((knot - start) / fitted.range * bins as f64).ceil().min(bins as f64);
            let filler =
                (1..pieces as u32).map(|i| start + (knot - start) * (f64::from(i) / pieces));
            memory::reserve(&mut filled, pieces as usize + 1)?;
            filled.extend(filler.chain([knot]));
        }
    }
    filled.dedup();
    Ok(filled)
}
