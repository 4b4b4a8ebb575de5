//! Chooses, from a sample, the column and the value at which to halve some rows.

use crate::metric::{Rule, Term};

/// With more numeric columns than this, their correlations are not worth computing.
const CORRELATED_COLUMNS: usize = 24;

/// Which rows go to the front.
pub enum Cut {
    Below(f64),
    Level(f64),
}

/// Leaves some of `sample`, whose cells are observed and not all equal, on each side.
pub fn cut(rule: Rule, sample: &mut [f64]) -> Cut {
    let size = sample.len();
    if rule.is_ordered() {
        // The mean sets the tail of a skewed column apart, which the median does not.
        let mean = sample.iter().sum::<f64>() / size as f64;
        let below = sample.iter().filter(|&&cell| cell < mean).count();
        if 20 * below.min(size - below) >= size {
            return Cut::Below(mean);
        }
    }
    let median = *sample.select_nth_unstable_by(size / 2, f64::total_cmp).1;
    let below = sample.iter().filter(|&&cell| cell < median).count();
    let above = sample.iter().filter(|&&cell| cell > median).count();
    if !rule.is_ordered() && below + above <= size / 2 {
        return Cut::Level(median);
    }
    Cut::Below(if below >= above { median } else { median.next_up() })
}

/// The term whose column is best cut, if the sampled rows differ at all. `cells` holds the same
/// rows of each term, one term after another, and is overwritten.
pub fn widest(terms: &[Term], cells: &mut [f64], rows: usize) -> Option<Term> {
    let mut worth: Vec<f64> =
        terms.iter().zip(cells.chunks(rows)).map(|(term, cells)| spread(term, cells)).collect();
    let numeric = terms.partition_point(|term| term.rule < Rule::Equality);
    if numeric <= CORRELATED_COLUMNS {
        add_correlated(&mut worth[..numeric], cells, rows);
    }
    let widest = (0..worth.len()).rev().max_by(|&a, &b| worth[a].total_cmp(&worth[b]));
    widest.filter(|&slot| worth[slot] > 0.0).map(|slot| terms[slot])
}

/// What a cut in this column is worth; positive whenever the cells are not all alike.
fn spread(term: &Term, cells: &[f64]) -> f64 {
    let (mut squares, mut differing, mut lone_gaps, mut pairs) = (0.0, 0_u32, 0_u32, 0);
    let unit = if term.rule.is_ordered() { term.cost } else { 1.0 };
    // Next neighbours link all cells; far ones show the spread of a sorted column.
    for offset in [1, cells.len() / 2] {
        for (a, b) in cells.iter().zip(&cells[offset.min(cells.len())..]) {
            let difference = (a - b).abs();
            squares += if difference > 0.0 { (difference * unit).powi(2) } else { 0.0 };
            differing += u32::from(difference > 0.0);
            lone_gaps += u32::from(a.is_nan() != b.is_nan());
            pairs += 1;
        }
    }
    if differing + lone_gaps == 0 {
        return 0.0;
    }
    // A cut between levels costs the far side a whole mismatch, however near the query is and
    // however rare the level. The factor and the root did best on public tables.
    let stepwise =
        |count: u32, cost: f64| 2.0 * (f64::from(count) / f64::from(pairs)).sqrt().sqrt() * cost;
    let cost = match term.rule {
        Rule::Difference => (squares / f64::from(pairs)).sqrt(),
        Rule::Caliper if span(cells) <= term.caliper => 0.0,
        Rule::Equality | Rule::Presence | Rule::Caliper => stepwise(differing, term.cost),
    };
    cost.max(stepwise(lone_gaps, term.gap_cost)).max(f64::MIN_POSITIVE)
}

fn span(cells: &[f64]) -> f64 {
    cells.iter().copied().fold(f64::NAN, f64::max) - cells.iter().copied().fold(f64::NAN, f64::min)
}

/// A cut also separates the columns that go with its own, so it is worth their spread too.
/// `cells` holds a sample of `size` per column, and is overwritten.
fn add_correlated(worth: &mut [f64], cells: &mut [f64], size: usize) {
    let cells = &mut cells[..worth.len() * size];
    for column in cells.chunks_mut(size) {
        let mut column = ndarray::aview_mut1(column);
        column -= column.sum() / size as f64;
        column *= column.dot(&column).sqrt().recip();
    }
    let own = worth.to_vec();
    for (a, first) in cells.chunks(size).enumerate() {
        for (b, second) in cells.chunks(size).enumerate().take(a) {
            // Boxes come apart only where the correlation is strong.
            let shared = 0.6 * ndarray::aview1(first).dot(&ndarray::aview1(second)).powi(4);
            // NaN for a column that is constant or has gaps.
            if shared > 0.0 && own[a] > 0.0 && own[b] > 0.0 {
                worth[a] += shared * own[b];
                worth[b] += shared * own[a];
            }
        }
    }
}
