//! The definition of the distance. Every faster path must give these bits.
//!
//! A distance is a sum of costs over a sum of weights. Both are added term by term in one fixed
//! order, with no fused multiply-add, and rounding is monotone: so a vector loop that keeps the
//! order gives the same bits, and one that is fed smaller costs gives an exact lower bound.

mod fit;
mod term;

use ndarray::Array2;
pub(crate) use term::{EDGE, Rule, Term};

use crate::error::require;
use crate::table::{Distinct, Kind, Table, hashed};
use crate::{Result, Runtime, memory};

/// The distance that stands in for that of two rows with no column in common.
pub(crate) const NOTHING_IN_COMMON: f64 = 1.0;

/// Distances that differ by no more than this are equal but for rounding.
pub(crate) const TIE_MARGIN: f64 = 1e-12;

/// What a missing cell does to a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// The column drops out of both sums (Gower 1971).
    Skip,
    /// The column is charged its expected dissimilarity, or the distance of the known number
    /// from the median if that is more.
    Expected,
    /// Two gaps agree, and a gap against a value is a full mismatch.
    Match,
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
    /// Of an ordered column. With NaN, [`Missing::Expected`] charges every gap alike.
    pub median: f64,
}

/// A fitted Gower distance.
#[derive(Clone, Debug)]
pub struct Metric {
    columns: Vec<Column>,
    terms: Vec<Term>,
    /// How many terms, at the front, follow [`Rule::Difference`].
    differences: usize,
    total_weight: f64,
    missing: Missing,
    is_by_share: bool,
}

impl Metric {
    /// A metric over columns that are already fitted.
    pub fn new(columns: Vec<Column>, missing: Missing) -> Result<Self> {
        for (position, c) in columns.iter().enumerate() {
            let sizes = [c.weight, c.expected, c.weight / c.range];
            let sound = sizes.iter().all(|size| size.is_finite() && *size >= 0.0);
            require!(
                sound
                    && !c.median.is_infinite()
                    && c.low.is_finite()
                    && c.range.is_finite()
                    && c.range > 0.0,
                "column {position} has an unusable weight or range: {c:?}"
            );
        }
        memory::probe_columns(columns.len())?;
        let counted = columns.iter().enumerate().filter(|(_, c)| c.weight > 0.0);
        let mut terms: Vec<_> = counted.map(|(i, c)| Term::of(i, c, missing)).collect();
        require!(!terms.is_empty(), "no column has a positive weight");
        terms.sort_by_key(|term| term.rule);
        Ok(Self {
            differences: terms.partition_point(|term| term.rule < Rule::Equality),
            total_weight: terms.iter().fold(0.0, |sum, term| sum + term.weight),
            columns,
            terms,
            missing,
            is_by_share: false,
        })
    }

    /// Adds up the columns of each kind in this order, which decides the last bit of a distance and
    /// how `hierarchy` breaks ties. Call it before [`Self::by_share`].
    pub fn in_order(mut self, columns: &[usize]) -> Result<Self> {
        let mut ranks = memory::collect(0..columns.len())?;
        ranks.sort_unstable_by_key(|&rank| columns[rank]);
        let listed = ranks.iter().map(|&rank| columns[rank]);
        require!(listed.eq(0..self.columns.len()), "the order must name each column once");
        self.terms.sort_unstable_by_key(|term| (term.rule, ranks[term.column]));
        self.total_weight = self.terms.iter().fold(0.0, |sum, term| sum + term.weight);
        Ok(self)
    }

    /// Makes a column that drops out of a pair take its expected share of the distance out of the
    /// denominator, not its weight. Pairs in which none drops out keep their distances to the bit.
    ///
    /// A column that is expected to add nothing still takes its weight out.
    pub fn by_share(mut self) -> Self {
        let varying = |term: &Term| {
            let Column { weight, expected, .. } = self.columns[term.column];
            (term.weight > 0.0 && weight * expected > 0.0).then_some((weight, weight * expected))
        };
        let parts: Vec<_> = self.terms.iter().map(varying).collect();
        let (weights, costs) = parts
            .iter()
            .flatten()
            .fold((0.0, 0.0), |sums, part| (sums.0 + part.0, sums.1 + part.1));
        // No share is short, whatever the rounding: all together reach the total weight.
        let margin = 1.0 + 2.0 * f64::EPSILON * (parts.len() + 2) as f64;
        for (term, part) in self.terms.iter_mut().zip(parts) {
            let share = |(_, cost): (f64, f64)| (cost / costs * weights).max(f64::MIN_POSITIVE);
            term.weight = part.map_or(term.weight, share) * margin;
            term.gap_weight = if term.gap_weight > 0.0 { term.weight } else { 0.0 };
        }
        Self { is_by_share: true, ..self }
    }

    /// Charges a gap in the query alike against every known cell, so that a search for donors
    /// does not prefer those that are central in the very columns to be filled.
    ///
    /// This changes only [`Missing::Expected`], whose distances are then not symmetric.
    pub fn for_donors(&self) -> Self {
        let mut metric = self.clone();
        metric.terms.iter_mut().for_each(|term| term.query_stand_in = f64::NAN);
        metric
    }

    /// The same distances between rows that differ by at most a caliper in each of some columns,
    /// up to rounding, and infinity between others. A gap is within no caliper.
    ///
    /// ```
    /// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
    ///
    /// let (cells, runtime) = (ndarray::array![[30.0, 32.0, 38.0]], Runtime::default());
    /// let ages = Table::new(cells.view())?;
    /// let metric = Metric::fit(ages, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
    /// let matched = metric.matching(&[(0, 2.0)])?;
    /// assert_eq!(matched.between(ages, 0, ages, 1)?, 0.25);
    /// assert_eq!(matched.between(ages, 0, ages, 2)?, f64::INFINITY);
    /// # Ok::<(), mixdist::Error>(())
    /// ```
    pub fn matching(&self, calipers: &[(usize, f64)]) -> Result<Self> {
        let mut metric = self.clone();
        for &(column, caliper) in calipers {
            require!(column < self.columns.len(), "there is no column {column}");
            require!(caliper >= 0.0, "a caliper must be 0 or more, got {caliper}");
            require!(
                caliper == 0.0 || self.columns[column].kind.is_ordered(),
                "column {column} has levels without an order, so its caliper must be 0"
            );
            metric.terms.push(Term::gate(column, caliper));
        }
        metric.terms.sort_by_key(|term| term.rule);
        Ok(metric)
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
        let mut parts = memory::zeros((a.columns(), rows))?;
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
        parts /= &weights.mapv_into(|weights| self.denominator(weights));
        Ok(parts)
    }

    /// The same rules on other columns.
    pub(crate) fn with_columns(&self, columns: Vec<Column>) -> Result<Self> {
        let metric = Self::new(columns, self.missing)?;
        Ok(if self.is_by_share { metric.by_share() } else { metric })
    }

    /// The same with one more column, which is added up last of its kind.
    pub(crate) fn with_last_column(&self, column: Column) -> Result<Self> {
        let metric = Self::new([&self.columns[..], &[column]].concat(), self.missing)?;
        let unweighted = (0..self.columns.len()).filter(|&at| self.columns[at].weight == 0.0);
        let order = self.terms.iter().map(|term| term.column).chain(unweighted);
        let metric = metric.in_order(&memory::collect(order.chain([self.columns.len()]))?)?;
        Ok(if self.is_by_share { metric.by_share() } else { metric })
    }

    pub(crate) fn missing(&self) -> Missing {
        self.missing
    }

    /// Whether any two rows that match exactly where they must have a finite distance.
    pub(crate) fn bars_only_strata(&self) -> bool {
        self.missing != Missing::Skip && self.terms.iter().all(|term| term.rule < Rule::Presence)
    }

    /// The mean distance of two fitted rows.
    pub(crate) fn expected_distance(&self) -> f64 {
        let columns = self.terms.iter().map(|term| self.columns[term.column]);
        columns.map(|column| column.weight * column.expected).sum::<f64>() / self.total_weight
    }

    /// Groups those of `rows` that it cannot tell apart. Of the column `unread`, only whether a
    /// cell is there counts.
    pub(crate) fn distinct(
        &self,
        table: Table,
        rows: &[u32],
        unread: Option<usize>,
        runtime: &Runtime,
    ) -> Result<Distinct> {
        self.require_fit(table)?;
        let mut read = vec![false; table.columns()];
        self.terms.iter().for_each(|term| read[term.column] = Some(term.column) != unread);
        let key = |column: usize, cell: f64| match read[column] {
            true => cell,
            false if Some(column) == unread && cell.is_nan() => f64::NAN,
            false => 0.0,
        };
        Distinct::of(table, rows, key, runtime)
    }

    /// A number for each row that follows from its cells, whatever the order and the units of the
    /// columns. `level_key` says what stands for a level, given its column and its code.
    pub(crate) fn fingerprints(
        &self,
        table: Table,
        level_key: impl Fn(usize, f64) -> f64,
    ) -> Result<Vec<u64>> {
        let mut hashes = memory::zeroed::<u64>(table.rows())?;
        for term in &self.terms {
            let Column { kind, low, range, .. } = self.columns[term.column];
            for (hash, &cell) in hashes.iter_mut().zip(table.column(term.column)) {
                // Single precision hides the rounding that another unit brings.
                let key = match kind.is_ordered() {
                    true => f64::from(((cell - low) / range) as f32),
                    false => level_key(term.column, cell),
                };
                *hash = hashed(*hash, key);
            }
        }
        Ok(hashes)
    }

    /// Whether two rows agree in every cell that counts, gaps included.
    pub(crate) fn are_copies(&self, a: (Table, usize), b: (Table, usize)) -> bool {
        let mut pairs = self.cells(a.0, a.1).zip(self.cells(b.0, b.1));
        pairs.all(|(a, b)| a == b || (a.is_nan() && b.is_nan()))
    }

    /// No other row is nearer, but gaps can make this positive or NaN.
    pub(crate) fn distance_to_itself(&self, table: Table, row: usize) -> f64 {
        let pairs = self.terms.iter().zip(self.cells(table, row));
        let sums = pairs.map(|(term, cell)| term.compare(cell, cell));
        let (costs, weights) = sums.fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        costs / self.denominator(weights)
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
    pub(crate) fn gather(&self, table: Table, rows: &[u32]) -> Result<Vec<f64>> {
        let mut cells = memory::zeroed(rows.len() * self.terms.len())?;
        self.gather_into(table, rows, &mut cells);
        Ok(cells)
    }

    pub(crate) fn gather_into(&self, table: Table, rows: &[u32], cells: &mut [f64]) {
        for (slot, term) in self.terms.iter().enumerate() {
            let column = table.column(term.column);
            for (cells, &row) in cells.chunks_exact_mut(self.terms.len()).zip(rows) {
                cells[slot] = column[row as usize];
            }
        }
    }

    /// Puts `level` in place of each known cell of some `columns`, in the cells of any rows.
    pub(crate) fn replace_levels(&self, cells: &mut [f64], columns: &[usize], level: f64) {
        for (slot, _) in
            self.terms.iter().enumerate().filter(|each| columns.contains(&each.1.column))
        {
            let column = cells.iter_mut().skip(slot).step_by(self.terms.len());
            column.filter(|cell| !cell.is_nan()).for_each(|cell| *cell = level);
        }
    }

    /// Whether every term gives these cells its plain cost and its full weight. The cells may be
    /// those of any number of rows.
    #[inline(always)]
    pub(crate) fn is_plain(&self, cells: &[f64]) -> bool {
        let has_odd_rule = self.terms.last().is_some_and(|term| match term.rule {
            Rule::Difference | Rule::Equality => false,
            Rule::Presence | Rule::Caliper => true,
        });
        !cells.iter().fold(has_odd_rule, |odd, cell| odd | cell.is_nan())
    }

    /// What a sum of weights divides by. Shares may add up to a rounding error more than the
    /// weights that they stand for.
    #[inline(always)]
    pub(crate) fn denominator(&self, weights: f64) -> f64 {
        if weights < self.total_weight { weights } else { self.total_weight }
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
        costs / self.denominator(weights)
    }

    /// [`Self::distance`] from one row to each of `N`, all of them [plain](Self::is_plain).
    #[inline(always)]
    pub(crate) fn plain_distances<const N: usize>(&self, a: &[f64], rows: [&[f64]; N]) -> [f64; N] {
        let (width, mut costs) = (self.terms.len(), [0.0; N]);
        let (a, rows) = (&a[..width], rows.map(|row| &row[..width]));
        let split = self.differences.min(width);
        for slot in 0..split {
            for (cost, row) in costs.iter_mut().zip(rows) {
                *cost += self.terms[slot].difference(a[slot], row[slot]);
            }
        }
        for slot in split..width {
            for (cost, row) in costs.iter_mut().zip(rows) {
                *cost += self.terms[slot].mismatch(a[slot], row[slot]);
            }
        }
        costs.map(|cost| cost / self.total_weight)
    }
}
