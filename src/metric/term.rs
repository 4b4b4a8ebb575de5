//! One column's part in the distance.

use super::{Column, Missing};
use crate::Kind;

/// A caliper gives way by this share of the greater cell, as 6.3 − 6.1 is over 0.2 in floats.
pub(crate) const EDGE: f64 = 4.0 * f64::EPSILON;

/// How a term compares two observed cells. Terms are added in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rule {
    Difference,
    Equality,
    Presence,
    /// Free up to [`Term::caliper`], and a mismatch beyond.
    Caliper,
}

impl Rule {
    /// Whether cells that lie closer can cost less.
    #[inline(always)]
    pub fn is_ordered(self) -> bool {
        match self {
            Rule::Difference | Rule::Caliper => true,
            Rule::Equality | Rule::Presence => false,
        }
    }

    /// Whether two observed cells always add the term's weight to the denominator.
    #[inline(always)]
    pub fn always_counts(self) -> bool {
        match self {
            Rule::Difference | Rule::Equality | Rule::Caliper => true,
            Rule::Presence => false,
        }
    }
}

/// One column's part in the two sums.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub column: usize,
    pub rule: Rule,
    /// Of a unit of difference, or of a mismatch.
    pub cost: f64,
    /// What two observed cells add to the denominator.
    pub weight: f64,
    /// What it gets instead when either cell is missing.
    pub gap_weight: f64,
    /// The least [cost of a gap against a known cell](Self::lone_gap_cost).
    pub gap_cost: f64,
    /// At most `gap_cost`.
    pub two_gaps_cost: f64,
    /// A gap is no nearer to a known number than this one is. NaN if there is no such number.
    pub stand_in: f64,
    /// The same for a gap in the first cell of a pair, which is the query's.
    pub query_stand_in: f64,
    /// The greatest difference that [`Rule::Caliper`] allows, up to rounding.
    pub caliper: f64,
}

impl Term {
    pub(super) fn of(column: usize, fitted: &Column, missing: Missing) -> Self {
        let weight = fitted.weight;
        let (rule, cost, median) = match fitted.kind {
            Kind::Numeric | Kind::Ordinal => {
                let cost = weight / fitted.range;
                // Rounding must not carry the two ends of the range past a distance of 1.
                let overshoots = cost * fitted.range > weight;
                (Rule::Difference, if overshoots { cost.next_down() } else { cost }, fitted.median)
            }
            Kind::Nominal => (Rule::Equality, weight, f64::NAN),
            Kind::Asymmetric => (Rule::Presence, weight, f64::NAN),
        };
        let expected = weight * fitted.expected;
        let (gap_weight, gap_cost, two_gaps_cost, stand_in) = match missing {
            Missing::Skip => (0.0, 0.0, 0.0, f64::NAN),
            Missing::Expected => (weight, expected, expected, median),
            Missing::Match => (weight, weight, 0.0, f64::NAN),
        };
        Self {
            column,
            rule,
            cost,
            weight,
            gap_weight,
            gap_cost,
            two_gaps_cost,
            stand_in,
            query_stand_in: stand_in,
            caliper: 0.0,
        }
    }

    /// Puts rows that differ by more than `caliper` in the column infinitely far apart.
    pub(super) fn gate(column: usize, caliper: f64) -> Self {
        Self {
            column,
            rule: if caliper > 0.0 { Rule::Caliper } else { Rule::Equality },
            cost: f64::INFINITY,
            weight: 0.0,
            gap_weight: 0.0,
            gap_cost: f64::INFINITY,
            two_gaps_cost: f64::INFINITY,
            stand_in: f64::NAN,
            query_stand_in: f64::NAN,
            caliper,
        }
    }

    /// No cell that the caliper admits differs from `cell` by more than this.
    #[inline(always)]
    pub fn widest_caliper(&self, cell: f64) -> f64 {
        match self.rule {
            Rule::Caliper => self.caliper + 2.0 * EDGE * (cell.abs() + self.caliper),
            Rule::Difference | Rule::Equality | Rule::Presence => 0.0,
        }
    }

    /// Whether it was made by [`Self::gate`].
    #[inline(always)]
    pub fn is_gate(&self) -> bool {
        self.cost == f64::INFINITY
    }

    /// Whether the term drops out of a pair in which both cells are this one.
    #[inline(always)]
    pub fn is_absence(&self, cell: f64) -> bool {
        !self.rule.always_counts() && cell == 0.0
    }

    /// The cost and the weight of a pair of cells.
    #[inline(always)]
    pub fn compare(&self, a: f64, b: f64) -> (f64, f64) {
        match (a.is_nan(), b.is_nan()) {
            (true, true) => (self.two_gaps_cost, self.gap_weight),
            (true, false) => (self.gap_cost_at(self.query_stand_in, b), self.gap_weight),
            (false, true) => (self.lone_gap_cost(a), self.gap_weight),
            (false, false) => match self.rule {
                Rule::Difference => (self.difference(a, b), self.weight),
                Rule::Presence if a == 0.0 && b == 0.0 => (0.0, 0.0),
                Rule::Equality | Rule::Presence => (self.mismatch(a, b), self.weight),
                Rule::Caliper if (a - b).abs() <= self.caliper + EDGE * a.abs().max(b.abs()) => {
                    (0.0, self.weight)
                }
                Rule::Caliper => (self.cost, self.weight),
            },
        }
    }

    /// The cost of a gap against a known cell.
    #[inline(always)]
    pub fn lone_gap_cost(&self, known: f64) -> f64 {
        self.gap_cost_at(self.stand_in, known)
    }

    #[inline(always)]
    fn gap_cost_at(&self, stand_in: f64, known: f64) -> f64 {
        let apart = self.difference(known, stand_in);
        if apart > self.gap_cost { apart } else { self.gap_cost }
    }

    #[inline(always)]
    pub(super) fn difference(&self, a: f64, b: f64) -> f64 {
        (a - b).abs() * self.cost
    }

    #[inline(always)]
    pub(super) fn mismatch(&self, a: f64, b: f64) -> f64 {
        std::hint::select_unpredictable(a == b, 0.0, self.cost)
    }
}
