//! The definition of the distance. Every faster path must give these bits.
//!
//! A distance is a sum of costs over a sum of weights. Both are added term by term in one fixed
//! order, with no fused multiply-add, and rounding is monotone: so a vector loop that keeps the
//! order gives the same bits, and one that is fed smaller costs gives an exact lower bound.

mod fit;

use ndarray::Array2;

use crate::error::require;
use crate::table::{Kind, Table};
use crate::{Result, memory};

/// What a missing cell does to a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// The column drops out of both sums (Gower 1971).
    Skip,
    /// The column is charged its expected dissimilarity.
    Expected,
}

/// One fitted column.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// How cells are compared.
    pub kind: Kind,
    /// How much the column counts.
    pub weight: f64,
    /// The lower end of an ordered column's range.
    pub low: f64,
    /// The difference that counts as 1 in an ordered column.
    pub range: f64,
    /// The number of level codes of an unordered column.
    pub levels: usize,
    /// The mean dissimilarity of two fitted cells.
    pub expected: f64,
}

/// How a term compares two observed cells. Terms are added in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rule {
    Difference,
    Equality,
    Presence,
}

impl Rule {
    /// Whether cells that lie closer cost less.
    #[inline(always)]
    pub fn is_ordered(self) -> bool {
        match self {
            Rule::Difference => true,
            Rule::Equality | Rule::Presence => false,
        }
    }

    /// Whether two observed cells always add the term's weight to the denominator.
    #[inline(always)]
    pub fn always_counts(self) -> bool {
        match self {
            Rule::Difference | Rule::Equality => true,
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
    pub weight: f64,
    /// What the sums get instead when either cell is missing.
    pub gap_cost: f64,
    pub gap_weight: f64,
}

impl Term {
    fn of(column: usize, fitted: &Column, missing: Missing) -> Self {
        let weight = fitted.weight;
        let (rule, cost) = match fitted.kind {
            Kind::Numeric | Kind::Ordinal => {
                let cost = weight / fitted.range;
                // Rounding must not carry the two ends of the range past a distance of 1.
                let overshoots = cost * fitted.range > weight;
                (Rule::Difference, if overshoots { cost.next_down() } else { cost })
            }
            Kind::Nominal => (Rule::Equality, weight),
            Kind::Asymmetric => (Rule::Presence, weight),
        };
        let gap_weight = match missing {
            Missing::Skip => 0.0,
            Missing::Expected => weight,
        };
        Self { column, rule, cost, weight, gap_cost: gap_weight * fitted.expected, gap_weight }
    }

    /// Puts rows that are not equal in the column infinitely far apart.
    fn gate(column: usize) -> Self {
        Self {
            column,
            rule: Rule::Equality,
            cost: f64::INFINITY,
            weight: 0.0,
            gap_cost: f64::INFINITY,
            gap_weight: 0.0,
        }
    }

    /// Whether the term drops out of a pair in which both cells are this one.
    #[inline(always)]
    pub fn is_absence(&self, cell: f64) -> bool {
        !self.rule.always_counts() && cell == 0.0
    }

    /// The cost and the weight of a pair of cells.
    #[inline(always)]
    pub fn compare(&self, a: f64, b: f64) -> (f64, f64) {
        if a.is_nan() || b.is_nan() {
            return (self.gap_cost, self.gap_weight);
        }
        match self.rule {
            Rule::Difference => (self.difference(a, b), self.weight),
            Rule::Presence if a == 0.0 && b == 0.0 => (0.0, 0.0),
            Rule::Equality | Rule::Presence => (self.mismatch(a, b), self.weight),
        }
    }

    #[inline(always)]
    fn difference(&self, a: f64, b: f64) -> f64 {
        (a - b).abs() * self.cost
    }

    #[inline(always)]
    fn mismatch(&self, a: f64, b: f64) -> f64 {
        std::hint::select_unpredictable(a == b, 0.0, self.cost)
    }
}

/// A fitted Gower distance.
#[derive(Clone, Debug)]
pub struct Metric {
    columns: Vec<Column>,
    terms: Vec<Term>,
    /// How many terms, at the front, follow [`Rule::Difference`].
    differences: usize,
    total_weight: f64,
}

impl Metric {
    /// A metric over columns that are already fitted.
    pub fn new(columns: Vec<Column>, missing: Missing) -> Result<Self> {
        for (position, c) in columns.iter().enumerate() {
            let sizes = [c.weight, c.expected, c.weight / c.range];
            let sound = sizes.iter().all(|size| size.is_finite() && *size >= 0.0);
            require!(
                sound && c.low.is_finite() && c.range.is_finite() && c.range > 0.0,
                "column {position} has an unusable weight or range: {c:?}"
            );
        }
        let counted = columns.iter().enumerate().filter(|(_, c)| c.weight > 0.0);
        let terms: Vec<_> = counted.map(|(i, c)| Term::of(i, c, missing)).collect();
        require!(!terms.is_empty(), "no column has a positive weight");
        Ok(Self::of_terms(columns, terms))
    }

    fn of_terms(columns: Vec<Column>, mut terms: Vec<Term>) -> Self {
        terms.sort_by_key(|term| term.rule);
        Self {
            differences: terms.partition_point(|term| term.rule.is_ordered()),
            total_weight: terms.iter().fold(0.0, |sum, term| sum + term.weight),
            columns,
            terms,
        }
    }

    /// The same distances between rows that are equal in `columns`, and infinity between others.
    pub fn matching(&self, columns: &[usize]) -> Result<Self> {
        let known = |column: &usize| *column < self.columns.len();
        require!(columns.iter().all(known), "no such column among {columns:?}");
        let gates = columns.iter().map(|&column| Term::gate(column));
        let terms = self.terms.iter().copied().chain(gates).collect();
        Ok(Self::of_terms(self.columns.clone(), terms))
    }

    /// The fitted columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The distance of two rows; NaN if they have no column in common.
    pub fn between(&self, a: Table, row_a: usize, b: Table, row_b: usize) -> Result<f64> {
        for (table, row) in [(a, row_a), (b, row_b)] {
            self.require_fit(table)?;
            require!(row < table.rows(), "no row {row} in a table of {}", table.rows());
        }
        let a: Vec<f64> = self.cells(a, row_a).collect();
        let b: Vec<f64> = self.cells(b, row_b).collect();
        Ok(self.distance(&a, &b))
    }

    /// Each column's part of the distance between the rows of `a` and `b` that stand side by
    /// side, in the shape (columns, rows).
    pub fn parts(&self, a: Table, b: Table) -> Result<Array2<f64>> {
        self.require_fit(a)?;
        self.require_fit(b)?;
        let (rows, other) = (a.rows(), b.rows());
        require!(rows == other, "the tables have {rows} and {other} rows");
        let mut parts = zeros((a.columns(), rows))?;
        let mut weights = ndarray::Array1::from(memory::zeroed::<f64>(rows)?);
        for term in &self.terms {
            let pairs = a.column(term.column).iter().zip(b.column(term.column));
            let sums = parts.row_mut(term.column).into_iter().zip(&mut weights);
            for ((&a, &b), (part, total)) in pairs.zip(sums) {
                let (cost, weight) = term.compare(a, b);
                *part = cost;
                *total += weight;
            }
        }
        parts /= &weights;
        Ok(parts)
    }

    pub(crate) fn require_fit(&self, table: Table) -> Result<()> {
        table.require_columns(self.columns.len())
    }

    pub(crate) fn terms(&self) -> &[Term] {
        &self.terms
    }

    pub(crate) fn differences(&self) -> usize {
        self.differences
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.total_weight
    }

    /// A row's cells in term order, as the functions below take them.
    pub(crate) fn cells(&self, table: Table, row: usize) -> impl Iterator<Item = f64> {
        (self.terms.iter()).map(move |term| table.cell(row, term.column))
    }

    /// The [cells](Self::cells) of several rows, one row after another.
    pub(crate) fn gather(&self, table: Table, rows: &[u32]) -> Vec<f64> {
        let mut cells = vec![0.0; rows.len() * self.terms.len()];
        self.gather_into(table, rows, &mut cells);
        cells
    }

    pub(crate) fn gather_into(&self, table: Table, rows: &[u32], cells: &mut [f64]) {
        for (slot, term) in self.terms.iter().enumerate() {
            let column = table.column(term.column);
            for (cells, &row) in cells.chunks_exact_mut(self.terms.len()).zip(rows) {
                cells[slot] = column[row as usize];
            }
        }
    }

    /// Whether every term gives these cells its plain cost and its full weight. The cells may be
    /// those of any number of rows.
    #[inline(always)]
    pub(crate) fn is_plain(&self, cells: &[f64]) -> bool {
        let has_presence = self.terms.last().is_some_and(|t| !t.rule.always_counts());
        !cells.iter().fold(has_presence, |odd, cell| odd | cell.is_nan())
    }

    /// The sum of costs and the sum of weights.
    #[inline(always)]
    pub(crate) fn sums(&self, a: &[f64], b: &[f64]) -> (f64, f64) {
        let (mut costs, mut weights) = (0.0, 0.0);
        for ((term, &a), &b) in self.terms.iter().zip(a).zip(b) {
            let (cost, weight) = term.compare(a, b);
            costs += cost;
            weights += weight;
        }
        (costs, weights)
    }

    #[inline(always)]
    pub(crate) fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let (costs, weights) = self.sums(a, b);
        costs / weights
    }

    /// [`Self::distance`] for two rows that are both [plain](Self::is_plain).
    #[inline(always)]
    pub(crate) fn plain_distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let split = self.differences;
        let mut costs = 0.0;
        for ((term, &a), &b) in self.terms[..split].iter().zip(a).zip(b) {
            costs += term.difference(a, b);
        }
        for ((term, &a), &b) in self.terms[split..].iter().zip(&a[split..]).zip(&b[split..]) {
            costs += term.mismatch(a, b);
        }
        costs / self.total_weight
    }
}

/// `Array2::zeros`, which can fail.
pub(crate) fn zeros<T: bytemuck::Zeroable>(shape: (usize, usize)) -> Result<Array2<T>> {
    let values = memory::zeroed(shape.0.saturating_mul(shape.1))?;
    Array2::from_shape_vec(shape, values).map_err(|error| crate::Error::Invalid(error.to_string()))
}
