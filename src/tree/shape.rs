//! Decides the shape of a tree: which rows go under which node.
//!
//! A node is made by halving its largest part until it has 16. Each cut is on the column with
//! the greatest weighted spread in a sample. Equal values stay together, missing cells go down a
//! branch of their own, and rows keep their order, so the first row of a part is its lowest.

use std::ops::Range;

use super::cuts::{self, Cut};
use crate::kernel::boxes::FAN_OUT;
use crate::kernel::screen::LEAF;
use crate::metric::Term;
use crate::table::evenly;
use crate::{Result, Runtime, Table};

const SAMPLE: usize = 64;
const ROWS_PER_TASK: usize = 8192;
/// How many parts of the next size down a node takes on average, as cuts are uneven.
const USUAL_FAN_OUT: usize = 12;
/// Columns that peel off a few rows at a time could make a tree arbitrarily deep.
const MAX_DEPTH: usize = 24;

/// A child of a node: a leaf if it has at most [`LEAF`] rows, else a node.
#[derive(Clone, Copy, Debug, Default)]
pub struct Part {
    /// Its number among the leaves or the nodes.
    pub number: u32,
    /// Its number among all parts.
    pub id: u32,
    /// Its lowest row, by which ties are pruned.
    pub first_row: u32,
    start: u32,
    len: u32,
}

impl Part {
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
    slots: [Part; FAN_OUT],
    count: usize,
}

impl Node {
    #[inline(always)]
    pub fn children(&self) -> &[Part] {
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
    pub leaves: Vec<Part>,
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
            let rows: usize = level.iter().map(Range::len).sum();
            let per_task = (ROWS_PER_TASK * level.len() / rows.max(1)).max(1);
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
        let children = (0..).zip(children).map(|(id, child)| {
            child.id = id;
            child
        });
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
            *slot = Part {
                number: 0,
                id: 0,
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
            sample.extend(self.unlike(sample[0], rows));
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
        match cuts::cut(term.rule, &mut self.sample) {
            Cut::Below(value) => self.partition(rows, |row| cells[row] < value),
            Cut::Level(code) => self.partition(rows, |row| cells[row] == code),
        }
    }

    fn unlike(&self, example: u32, rows: &[u32]) -> Option<u32> {
        self.terms.iter().find_map(|term| {
            let cells = self.table.column(term.column);
            let usual = cells[example as usize];
            let alike = |cell: f64| cell == usual || (cell.is_nan() && usual.is_nan());
            rows.iter().copied().find(|&row| !alike(cells[row as usize]))
        })
    }

    /// The term in which the sampled rows differ most, if they differ at all.
    fn widest(&mut self, sample: &[u32]) -> Option<Term> {
        self.sample.clear();
        for term in self.terms {
            let cells = self.table.column(term.column);
            self.sample.extend(sample.iter().map(|&row| cells[row as usize]));
        }
        cuts::widest(self.terms, &mut self.sample, sample.len())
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
