//! Chooses, from a sample, the column and the value at which to halve some rows.

use crate::kernel::halves::{COLUMNS, Halves, halve, products};
use crate::kernel::{Level, Simd, dispatch};
use crate::metric::{Rule, Term};

/// With more numeric columns than this, their correlations are not worth computing.
const CORRELATED_COLUMNS: usize = 64;
/// Nor from a sample of fewer rows than this.
const CORRELATED_ROWS: usize = 32;

/// Which rows go to the front.
#[derive(Clone, Copy)]
pub enum Cut {
    Below(f64),
    Level(f64),
    Known,
}

impl Cut {
    #[inline(always)]
    pub fn takes(self, cell: f64) -> bool {
        match self {
            Cut::Below(value) => cell < value,
            Cut::Level(code) => cell == code,
            Cut::Known => !cell.is_nan(),
        }
    }

    /// Orders cells so that those that it takes come first.
    #[inline(always)]
    pub fn rank(self, cell: f64) -> f64 {
        match self {
            Cut::Below(_) => cell + 0.0,
            Cut::Level(_) | Cut::Known => f64::from(!self.takes(cell)),
        }
        .min(f64::INFINITY)
    }
}

/// Some rows, each with its cells in term order, and room to weigh them up.
pub struct Sample<'a> {
    terms: &'a [Term],
    level: Level,
    rows: Vec<[f64; COLUMNS]>,
    halves: Vec<Halves>,
    worth: Vec<f64>,
    column: Vec<f64>,
}

impl<'a> Sample<'a> {
    pub fn new(terms: &'a [Term], level: Level) -> Self {
        let (rows, halves, worth, column) = Default::default();
        Self { terms, level, rows, halves, worth, column }
    }

    fn parts(&self) -> usize {
        self.terms.len().div_ceil(COLUMNS)
    }

    /// Makes room for `count` rows, and returns each to be written.
    pub fn rows_mut(&mut self, count: usize) -> impl Iterator<Item = &mut [f64]> {
        let (parts, width) = (self.parts(), self.terms.len());
        self.rows.resize(count * parts, [0.0; COLUMNS]);
        self.rows.chunks_exact_mut(parts).map(move |row| &mut row.as_flattened_mut()[..width])
    }

    /// The slot of the term that is best cut, and a cut that leaves some of the sample on each
    /// side. `None` if the rows are all alike.
    pub fn best_cut(&mut self) -> Option<(usize, Cut)> {
        let slot = dispatch!(self.level, simd => self.widest(simd))?;
        let (halves, lane) = (&self.halves[slot / COLUMNS], slot % COLUMNS);
        let (known, below) = (halves.known[lane], halves.below[lane]);
        let rows = (self.rows.len() / self.parts()) as f64;
        if known < rows {
            return Some((slot, Cut::Known));
        }
        let ordered = self.terms[slot].rule.is_ordered();
        // The mean sets the tail of a skewed column apart, which the median does not.
        if ordered && 20.0 * below.min(known - below) >= known {
            return Some((slot, Cut::Below(halves.mean[lane])));
        }
        let cells = self.rows.chunks_exact(self.parts()).map(|row| row.as_flattened()[slot]);
        self.column.clear();
        self.column.extend(cells.filter(|cell| !cell.is_nan()));
        Some((slot, at_median(ordered, &mut self.column)))
    }

    #[inline(always)]
    fn widest<S: Simd>(&mut self, simd: S) -> Option<usize> {
        let (parts, rows) = (self.parts(), self.rows.len() / self.parts());
        self.halves.clear();
        self.worth.clear();
        for (part, terms) in self.terms.chunks(COLUMNS).enumerate() {
            let halves = halve(simd, &self.rows, part, parts);
            for (lane, term) in terms.iter().enumerate() {
                self.worth.push(worth(term, &halves, lane, rows as f64));
            }
            self.halves.push(halves);
        }
        let numeric = self.terms.partition_point(|term| term.rule < Rule::Equality);
        if numeric <= CORRELATED_COLUMNS && rows >= CORRELATED_ROWS {
            self.add_correlated(simd, numeric);
        }
        let worth = &self.worth;
        let widest = (0..worth.len()).rev().max_by(|&a, &b| worth[a].total_cmp(&worth[b]));
        widest.filter(|&slot| worth[slot] > 0.0)
    }

    /// A cut also separates the columns that go with its own, so it gains some of their worth.
    #[inline(always)]
    fn add_correlated<S: Simd>(&mut self, simd: S, numeric: usize) {
        let (parts, rows) = (numeric.div_ceil(COLUMNS), self.rows.len() / self.parts());
        let mut scores = Vec::with_capacity(rows * parts);
        for row in self.rows.chunks_exact(self.parts()) {
            for (cells, Halves { mean, deviation, .. }) in row[..parts].iter().zip(&self.halves) {
                scores.push(std::array::from_fn(|lane| {
                    let score = (cells[lane] - mean[lane]) / deviation[lane];
                    if score.is_finite() { score } else { 0.0 }
                }));
            }
        }
        let own = self.worth[..numeric].to_vec();
        let mut sums = vec![[0.0; COLUMNS]; parts];
        for a in (1..numeric).filter(|&a| own[a] > 0.0) {
            products(simd, &scores, a, parts, &mut sums[..a.div_ceil(COLUMNS)]);
            for (b, sum) in sums.as_flattened()[..a].iter().enumerate().filter(|b| own[b.0] > 0.0) {
                // Boxes come apart only where the correlation is strong.
                let shared = 0.6 * (sum / rows as f64).powi(4);
                self.worth[a] += shared * own[b];
                self.worth[b] += shared * own[a];
            }
        }
    }
}

/// Leaves some of `cells`, which are known and not all equal, on each side.
fn at_median(ordered: bool, cells: &mut [f64]) -> Cut {
    let size = cells.len();
    let median = *cells.select_nth_unstable_by(size / 2, f64::total_cmp).1;
    let below = cells.iter().filter(|&&cell| cell < median).count();
    let above = cells.iter().filter(|&&cell| cell > median).count();
    if !ordered && below + above <= size / 2 {
        return Cut::Level(median);
    }
    Cut::Below(if below >= above { median } else { median.next_up() })
}

/// What a cut in a column adds to the bound of the far side, less for an uneven one. Positive
/// whenever the cells are not all alike.
#[inline(always)]
fn worth(term: &Term, halves: &Halves, lane: usize, rows: f64) -> f64 {
    let (known, changes) = (halves.known[lane], halves.changes[lane]);
    if changes == 0.0 && (known == 0.0 || known == rows) {
        return 0.0;
    }
    // The roots and factors did best on public tables.
    let evenness = |share: f64| (4.0 * share * (1.0 - share)).sqrt().sqrt();
    let of_values = match term.rule {
        _ if changes == 0.0 => 0.0,
        Rule::Difference => term.cost * halves.apart[lane] * evenness(halves.below[lane] / known),
        // The standard deviation of a uniform column is 0.29 of its range.
        Rule::Caliper if halves.deviation[lane] <= 0.29 * term.caliper => 0.0,
        Rule::Equality | Rule::Presence | Rule::Caliper => {
            0.8 * term.cost * (2.0 * changes / known).min(1.0).sqrt().sqrt()
        }
    };
    if known == rows {
        return of_values.max(f64::MIN_POSITIVE);
    }
    let share = known / rows;
    (of_values * share * share).max(term.gap_cost * evenness(share)).max(f64::MIN_POSITIVE)
}
