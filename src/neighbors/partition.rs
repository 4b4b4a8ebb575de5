//! Decides the shape of a tree: which rows go under which node.
//!
//! A node is made by halving its largest part until it has 16. Each cut is on the column with
//! the greatest weighted spread in a sample. Equal values stay together, missing cells go down a
//! branch of their own, and rows keep their order, so the first row of a part is its lowest.

use std::ops::Range;

use crate::kernel::boxes::FAN_OUT;
use crate::kernel::screen::LEAF;
use crate::metric::{Rule, Term};
use crate::table::evenly;
use crate::{Result, Runtime, Table};

const SAMPLE: usize = 64;
/// How many parts of the next size down a node takes on average, as cuts are uneven.
const USUAL_FAN_OUT: usize = 12;
/// Columns that peel off a few rows at a time could make a tree arbitrarily deep.
const MAX_DEPTH: usize = 24;
/// With more numeric columns than this, their correlations are not worth computing.
const CORRELATED_COLUMNS: usize = 24;

/// A child of a node: a leaf if it has at most [`LEAF`] rows, else a node.
#[derive(Clone, Copy, Debug, Default)]
pub struct Child {
    /// Its number among the leaves or the nodes.
    pub number: u32,
    /// Its lowest row, by which ties are pruned.
    pub first_row: u32,
    start: u32,
    len: u32,
}

impl Child {
    #[inline(always)]
    pub fn is_leaf(&self) -> bool {
        self.len as usize <= LEAF
    }

    /// Its positions in [`Shape::order`].
    #[inline(always)]
    pub fn span(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// Children in the order of their first rows.
#[derive(Debug, Default)]
pub struct Node {
    slots: [Child; FAN_OUT],
    count: usize,
}

impl Node {
    #[inline(always)]
    pub fn children(&self) -> &[Child] {
        &self.slots[..self.count]
    }
}

/// A tree without its bounds. The root is node 0, and children come after their parents.
#[derive(Debug)]
pub struct Shape {
    /// Row numbers, leaf after leaf.
    pub order: Vec<u32>,
    pub nodes: Vec<Node>,
    /// In the order of their spans.
    pub leaves: Vec<Child>,
}

impl Shape {
    pub fn new(
        terms: &[Term],
        table: Table,
        mut order: Vec<u32>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut nodes = Vec::new();
        let mut level = vec![0..order.len(); 1];
        for depth in 0.. {
            if level.is_empty() {
                break;
            }
            let terms = if depth < MAX_DEPTH { terms } else { &[] };
            let mut pieces = pieces(&mut order, &level);
            let per_task =
                (8192 * level.len() / level.iter().map(Range::len).sum::<usize>().max(1)).max(1);
            let made = runtime.map(pieces.chunks_mut(per_task), |pieces| {
                let mut splitter = Splitter { terms, table, spare: Vec::new(), sample: Vec::new() };
                let nodes =
                    pieces.iter_mut().map(|(start, rows)| splitter.node(*start, rows, runtime));
                nodes.collect::<Result<Vec<_>>>()
            })?;
            let first_of_next = nodes.len() + level.len();
            level.clear();
            for mut node in made.into_iter().flatten() {
                for child in node.slots.iter_mut().filter(|child| !child.is_leaf()) {
                    child.number = (first_of_next + level.len()) as u32;
                    level.push(child.span());
                }
                node.slots[..node.count].sort_unstable_by_key(|child| child.first_row);
                nodes.push(node);
            }
        }
        let children = nodes.iter_mut().flat_map(|node| &mut node.slots[..node.count]);
        let mut leaves: Vec<_> = children.filter(|child| child.is_leaf()).collect();
        leaves.sort_unstable_by_key(|leaf| leaf.start);
        let leaves = (0..).zip(leaves).map(|(number, leaf)| {
            leaf.number = number;
            *leaf
        });
        let leaves = leaves.collect();
        Ok(Self { order, nodes, leaves })
    }
}

/// The parts of `items` under ascending, disjoint spans, each with its start.
fn pieces<'a>(mut items: &'a mut [u32], spans: &[Range<usize>]) -> Vec<(usize, &'a mut [u32])> {
    let mut passed = 0;
    let pieces = spans.iter().filter_map(|span| {
        let skipped = span.start - std::mem::replace(&mut passed, span.end);
        let piece = items.split_off_mut(..skipped + span.len())?;
        Some((span.start, &mut piece[skipped..]))
    });
    pieces.collect()
}

struct Splitter<'a> {
    terms: &'a [Term],
    table: Table<'a>,
    spare: Vec<u32>,
    sample: Vec<f64>,
}

impl Splitter<'_> {
    /// The node over `rows`, with its children still in the order of their spans.
    fn node(&mut self, start: usize, rows: &mut [u32], runtime: &Runtime) -> Result<Node> {
        // Cutting stops at parts that fill a node of their own, so that the lowest nodes are full.
        let mut small_enough = LEAF;
        while small_enough * USUAL_FAN_OUT < rows.len() {
            small_enough *= USUAL_FAN_OUT;
        }
        let mut parts = vec![0..rows.len(); usize::from(!rows.is_empty())];
        while parts.len() < FAN_OUT
            && let Some(largest) = (0..parts.len()).max_by_key(|&part| parts[part].len())
            && parts[largest].len() > small_enough
        {
            runtime.check()?;
            let part = parts[largest].clone();
            let cut = part.start + self.split(&mut rows[part.clone()]);
            parts.splice(largest..=largest, [part.start..cut, cut..part.end]);
        }
        let mut node = Node { count: parts.len(), ..Node::default() };
        for (slot, part) in node.slots.iter_mut().zip(parts) {
            *slot = Child {
                number: 0,
                first_row: rows[part.start],
                start: (start + part.start) as u32,
                len: part.len() as u32,
            };
        }
        Ok(node)
    }

    /// Moves some rows to the front, never none or all, and returns how many.
    fn split(&mut self, rows: &mut [u32]) -> usize {
        let mut sample: Vec<u32> = evenly(rows, SAMPLE).collect();
        let mut widest = self.widest(&sample);
        if widest.is_none() {
            // The sample is all alike; any row that is not will do.
            sample.truncate(1);
            sample.extend(
                self.terms
                    .iter()
                    .find_map(|term| {
                        let cells = self.table.column(term.column);
                        let usual = cells[sample[0] as usize];
                        let alike = |cell: f64| cell == usual || (cell.is_nan() && usual.is_nan());
                        rows.iter().find(|&&row| !alike(cells[row as usize]))
                    })
                    .copied(),
            );
            widest = self.widest(&sample);
        }
        // Identical rows are cut by row number: the tie rule then prunes all but the first.
        let Some(term) = widest else {
            return rows.len().div_ceil(2 * LEAF) * LEAF;
        };
        let cells = self.table.column(term.column);
        if rows.len() > 32 * SAMPLE && sample.len() == SAMPLE {
            sample.extend(evenly(rows, 3 * SAMPLE));
        }
        self.sample.clear();
        self.sample.extend(sample.iter().map(|&row| cells[row as usize]));
        if self.sample.iter().any(|cell| cell.is_nan()) {
            return self.partition(rows, |row| !cells[row].is_nan());
        }
        match cut(term.rule, &mut self.sample) {
            Cut::Below(value) => self.partition(rows, |row| cells[row] < value),
            Cut::Level(code) => self.partition(rows, |row| cells[row] == code),
        }
    }

    /// The term in which the sampled rows differ most, if they differ at all.
    fn widest(&mut self, sample: &[u32]) -> Option<Term> {
        self.sample.clear();
        for term in self.terms {
            let cells = self.table.column(term.column);
            self.sample.extend(sample.iter().map(|&row| cells[row as usize]));
        }
        let columns = self.sample.chunks(sample.len());
        let mut worth: Vec<f64> =
            self.terms.iter().zip(columns).map(|(term, cells)| spread(term, cells)).collect();
        let numeric = self.terms.partition_point(|term| term.rule == Rule::Difference);
        if numeric <= CORRELATED_COLUMNS {
            add_correlated(&mut worth[..numeric], &mut self.sample, sample.len());
        }
        let widest = (0..worth.len()).rev().max_by(|&a, &b| worth[a].total_cmp(&worth[b]));
        widest.filter(|&slot| worth[slot] > 0.0).map(|slot| self.terms[slot])
    }

    fn partition(&mut self, rows: &mut [u32], goes_first: impl Fn(usize) -> bool) -> usize {
        if self.spare.len() < rows.len() {
            self.spare.resize(rows.len(), 0);
        }
        let (mut front, mut back) = (0, 0);
        for position in 0..rows.len() {
            let row = rows[position];
            let first = goes_first(row as usize);
            (rows[front], self.spare[back]) = (row, row);
            front += usize::from(first);
            back += usize::from(!first);
        }
        rows[front..].copy_from_slice(&self.spare[..back]);
        front
    }
}

/// Which rows go to the front.
enum Cut {
    Below(f64),
    Level(f64),
}

/// Leaves some of `sample`, whose cells are observed and not all equal, on each side.
fn cut(rule: Rule, sample: &mut [f64]) -> Cut {
    let size = sample.len();
    if rule == Rule::Difference {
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
    if rule != Rule::Difference && below + above <= size / 2 {
        return Cut::Level(median);
    }
    Cut::Below(if below >= above { median } else { median.next_up() })
}

/// What a cut in this column is worth; positive whenever the cells are not all alike.
fn spread(term: &Term, cells: &[f64]) -> f64 {
    let (mut squares, mut differing, mut lone_gaps, mut pairs) = (0.0, 0_u32, 0_u32, 0);
    let unit = if term.rule == Rule::Difference { term.cost } else { 1.0 };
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
        _ => stepwise(differing, term.cost),
    };
    cost.max(stepwise(lone_gaps, term.gap_cost)).max(f64::MIN_POSITIVE)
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
