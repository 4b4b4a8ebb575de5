//! A cluster's points, kept so that the sum over the pairs of two clusters takes linear time.
//!
//! Where no column drops out of a pair, that sum can be taken column by column. With a column's
//! values sorted, running sums give one value's differences from all of them at once.
//!
//! A cluster holds a few sorted *runs* of falling size, and a few loose points. So a large cluster
//! that takes in one point after another is not sorted anew each time.

use std::sync::Mutex;

use foldhash::HashMap;

use super::totals::Points;
use crate::metric::{Rule, Term};
use crate::runtime::lock;
use crate::{Result, memory};

/// Up to this many points are measured pair by pair.
const MOST_LOOSE: usize = 6;
/// A run is more than so many times as large as the next.
const RUN_RATIO: usize = 8;
/// The sum of two runs with this many entries each is worth remembering.
const DEAR_ENTRIES: usize = 2048;

/// A value of a column, with sums over the rows that have it or a lower one.
#[derive(Clone, Copy, Default)]
struct Entry {
    value: f64,
    rows: f64,
    /// Counted from the least value, so that no digits cancel.
    sum: f64,
}

/// One column of a run.
#[derive(Clone, Copy)]
pub struct SortedColumn<'a> {
    entries: &'a [Entry],
    pub gaps: f64,
    /// The sum of its known cells' costs against a gap.
    pub lone_cost: f64,
}

impl SortedColumn<'_> {
    /// Each value, with its number of rows.
    #[inline(always)]
    pub fn counted(&self) -> impl Iterator<Item = (f64, f64)> {
        let mut before = 0.0;
        let count = move |entry: &Entry| {
            (entry.value, entry.rows - std::mem::replace(&mut before, entry.rows))
        };
        self.entries.iter().map(count)
    }

    /// The number of known cells, and the sum of their differences from `origin`.
    pub fn known(&self, origin: f64) -> (f64, f64) {
        let sum = |all: &Entry| (all.rows, (self.entries[0].value - origin) * all.rows + all.sum);
        self.entries.last().map_or((0.0, 0.0), sum)
    }

    /// The costs of all pairs with some known values, which ascend, and their counts.
    #[inline(always)]
    fn total_to_known(
        &self,
        term: &Term,
        values: impl Iterator<Item = (f64, f64)>,
        are_few: bool,
    ) -> f64 {
        let (entries, Some(all)) = (self.entries, self.entries.last()) else { return 0.0 };
        let (mut passed, mut total) = (0, 0.0);
        let at = |passed: usize| entries.get(passed.wrapping_sub(1)).copied().unwrap_or_default();
        for (value, count) in values {
            if are_few {
                passed = entries.partition_point(|entry| entry.value <= value);
            }
            while entries.get(passed).is_some_and(|entry| entry.value <= value) {
                passed += 1;
            }
            let below = at(passed);
            total += count
                * if term.rule == Rule::Difference {
                    let offset = value - entries[0].value;
                    (offset * below.rows - below.sum)
                        + (all.sum - below.sum - offset * (all.rows - below.rows))
                } else {
                    let equal = below.rows - at(passed.wrapping_sub(1)).rows;
                    all.rows - if below.value == value { equal } else { 0.0 }
                };
        }
        total * term.cost
    }

    #[inline(always)]
    fn total_to_cell(&self, term: &Term, cell: f64) -> f64 {
        if cell.is_nan() {
            return self.lone_cost + self.gaps * term.two_gaps_cost;
        }
        self.gaps * term.lone_gap_cost(cell)
            + self.total_to_known(term, std::iter::once((cell, 1.0)), true)
    }

    #[inline(always)]
    fn total_to(&self, term: &Term, other: &Self) -> f64 {
        let (long, short) =
            if self.entries.len() >= other.entries.len() { (self, other) } else { (other, self) };
        let are_few = 8 * short.entries.len() < long.entries.len();
        long.total_to_known(term, short.counted(), are_few)
            + long.gaps * (short.lone_cost + short.gaps * term.two_gaps_cost)
            + short.gaps * long.lone_cost
    }
}

/// Some points, with each column sorted on its own.
pub struct Run {
    entries: Vec<Entry>,
    /// By term: the end of its entries, its gaps and its lone cost.
    columns: Vec<(usize, f64, f64)>,
    /// One of its points, and their number. No other run ever has both.
    name: (u32, usize),
}

impl Run {
    fn of(runs: &[Run], loose: &[u32], points: &Points) -> Result<Self> {
        let terms = points.metric.terms();
        let size = loose.len() + runs.iter().map(|run| run.name.1).sum::<usize>();
        let most =
            loose.len() * terms.len() + runs.iter().map(|run| run.entries.len()).sum::<usize>();
        let (mut entries, mut columns) =
            (memory::with_capacity(most)?, memory::with_capacity(terms.len())?);
        // Half as much again is for the sort.
        memory::probe(24 * size)?;
        let mut counted = Vec::with_capacity(size);
        for (slot, term) in terms.iter().enumerate() {
            let (mut gaps, mut lone_cost) = (0.0, 0.0);
            counted.clear();
            for column in runs.iter().map(|run| run.column(slot)) {
                counted.extend(column.counted());
                (gaps, lone_cost) = (gaps + column.gaps, lone_cost + column.lone_cost);
            }
            for &point in loose {
                let (cell, copies) = (points.cells(point)[slot], points.copies(point));
                if cell.is_nan() {
                    gaps += copies;
                } else {
                    counted.push((cell + 0.0, copies));
                    lone_cost += copies * term.lone_gap_cost(cell);
                }
            }
            // This sort merges the parts that are already in order.
            counted.sort_by(|a, b| a.0.total_cmp(&b.0));
            let (mut rows, mut sum, start) = (0.0, 0.0, entries.len());
            for &(value, count) in &counted {
                (rows, sum) = (rows + count, sum + count * (value - counted[0].0));
                if entries[start..].last().is_some_and(|last: &Entry| last.value == value) {
                    entries.pop();
                }
                entries.push(Entry { value, rows, sum });
            }
            columns.push((entries.len(), gaps, lone_cost));
        }
        entries.shrink_to_fit();
        Ok(Self {
            entries,
            columns,
            name: (runs.first().map_or_else(|| loose[0], |run| run.name.0), size),
        })
    }

    #[inline(always)]
    pub fn column(&self, slot: usize) -> SortedColumn<'_> {
        let start = slot.checked_sub(1).map_or(0, |before| self.columns[before].0);
        let (end, gaps, lone_cost) = self.columns[slot];
        SortedColumn { entries: &self.entries[start..end], gaps, lone_cost }
    }
}

/// The points of a cluster that has several.
#[derive(Default)]
pub struct Union {
    loose: Vec<u32>,
    runs: Vec<Run>,
    within: Vec<f64>,
}

impl Union {
    /// Of two clusters, each given by its number and, if it has several points, by those.
    pub fn of(parts: [(u32, Option<Box<Self>>); 2], points: &Points) -> Result<Box<Self>> {
        let [a, b] =
            parts.each_ref().map(|(cluster, union)| Members::of(cluster, union.as_deref()));
        let within = points.metric.terms().iter().enumerate().map(|(slot, term)| {
            let between = a.column_total(b, (slot, term), points);
            a.within(slot, points) + b.within(slot, points) + between
        });
        let within = memory::collect(within)?;
        let loose = memory::collect(a.loose.iter().chain(b.loose).copied())?;
        let runs = parts.into_iter().flat_map(|part| part.1).flat_map(|union| union.runs);
        let mut union = Self { loose, runs: memory::collect(runs)?, within };
        union.runs.sort_unstable_by_key(|run| (std::cmp::Reverse(run.name.1), run.name.0));
        // The runs from here on become one, with the loose points.
        let (mut first, mut tail) = (union.runs.len(), union.loose.len());
        for (at, run) in union.runs.iter().enumerate().rev() {
            first = if run.name.1 <= RUN_RATIO * tail { at } else { first };
            tail += run.name.1;
        }
        if first < union.runs.len() || union.loose.len() > MOST_LOOSE {
            let run = Run::of(&union.runs[first..], &std::mem::take(&mut union.loose), points)?;
            union.runs.truncate(first);
            memory::push(&mut union.runs, run)?;
        }
        Ok(Box::new(union))
    }
}

/// The sums of costs between large runs, by their names.
pub type DearTotals = Mutex<HashMap<[(u32, usize); 2], f64>>;

/// The points of any cluster.
#[derive(Clone, Copy)]
pub struct Members<'a> {
    pub loose: &'a [u32],
    pub runs: &'a [Run],
    within: &'a [f64],
}

impl<'a> Members<'a> {
    #[inline(always)]
    pub fn of(cluster: &'a u32, union: Option<&'a Union>) -> Self {
        match union {
            Some(Union { loose, runs, within }) => Self { loose, runs, within },
            None => Self { loose: std::slice::from_ref(cluster), runs: &[], within: &[] },
        }
    }

    /// The sum of one term's costs over the pairs of its own rows.
    #[inline(always)]
    pub fn within(self, slot: usize, points: &Points) -> f64 {
        self.within.get(slot).copied().unwrap_or_else(|| {
            let (cell, copies) = (points.cells(self.loose[0])[slot], points.copies(self.loose[0]));
            let apart = if cell.is_nan() { points.metric.terms()[slot].two_gaps_cost } else { 0.0 };
            apart * copies * (copies - 1.0) / 2.0
        })
    }

    fn column_total(self, other: Self, (slot, term): (usize, &Term), points: &Points) -> f64 {
        let mut total = 0.0;
        for &point in self.loose {
            let cell = points.cells(point)[slot];
            let to_loose =
                |&to: &u32| term.compare(cell, points.cells(to)[slot]).0 * points.copies(to);
            total += points.copies(point) * other.loose.iter().map(to_loose).sum::<f64>();
        }
        for (runs, loose) in [(self.runs, other.loose), (other.runs, self.loose)] {
            for (run, &point) in pairs(runs, loose) {
                total += points.copies(point)
                    * run.column(slot).total_to_cell(term, points.cells(point)[slot]);
            }
        }
        let of_runs = pairs(self.runs, other.runs)
            .map(|(a, b)| a.column(slot).total_to(term, &b.column(slot)));
        total + of_runs.sum::<f64>()
    }

    /// The sum of the distances between its rows and the `other`'s.
    pub fn total(self, other: Self, points: &Points, dear: &DearTotals) -> f64 {
        let (metric, mut costs, mut distances) = (points.metric, 0.0, 0.0);
        let terms = || metric.terms().iter().enumerate();
        for (&a, &b) in pairs(self.loose, other.loose) {
            distances += points.copies(a) * points.copies(b) * points.distance(a, b);
        }
        for (runs, loose) in [(self.runs, other.loose), (other.runs, self.loose)] {
            for (run, &point) in pairs(runs, loose) {
                let cells = terms().zip(points.cells(point));
                let totals =
                    cells.map(|((slot, term), &cell)| run.column(slot).total_to_cell(term, cell));
                costs += points.copies(point) * totals.sum::<f64>();
            }
        }
        for (a, b) in pairs(self.runs, other.runs) {
            let (names, is_dear) =
                ([a.name, b.name], a.entries.len().min(b.entries.len()) >= DEAR_ENTRIES);
            let known = is_dear.then(|| lock(dear).get(&names).copied()).flatten();
            let total = known.unwrap_or_else(|| {
                terms().map(|(slot, term)| a.column(slot).total_to(term, &b.column(slot))).sum()
            });
            if is_dear {
                lock(dear).insert(names, total);
            }
            costs += total;
        }
        distances + costs / metric.total_weight()
    }
}

#[inline(always)]
fn pairs<'a, A, B>(a: &'a [A], b: &'a [B]) -> impl Iterator<Item = (&'a A, &'a B)> {
    a.iter().flat_map(move |a| b.iter().map(move |b| (a, b)))
}
