//! Decides the topology of a tree: which rows go under which node.
//!
//! A node is made by halving its largest part until it has 32. Each cut is on the column that
//! sets the halves of a sample furthest apart. Equal values stay together until the last few cuts,
//! missing cells go down a branch of their own, and rows keep their order, so the first row of a
//! part is its lowest.

use std::ops::Range;

use super::cuts::{Cut, Sample};
use crate::kernel::lanes::{LANES, Lanes};
use crate::metric::Term;
use crate::table::evenly;
use crate::{Result, Runtime, Table, memory};

const SAMPLE: usize = 64;
/// Up to this many rows are cut so as to fill as few leaves as they can.
const PACKED_ROWS: usize = 8 * LANES;
const ROWS_PER_TASK: usize = 8192;
/// How many parts of the next size down a node takes on average, as cuts are uneven.
const USUAL_CHILDREN: usize = 22;
/// Columns that peel off a few rows at a time could make a tree arbitrarily deep.
const MAX_DEPTH: usize = 24;

/// A child of a node: a leaf if it has at most [`LANES`] rows, else a node.
#[derive(Clone, Copy, Debug, Default)]
pub struct Child {
    /// Its number among the leaves or the nodes.
    pub number: u32,
    /// Its number among all parts.
    pub id: u32,
    /// Its lowest row, by which ties are pruned.
    pub first_row: u32,
    start: u32,
    len: u32,
}

impl Child {
    #[inline(always)]
    pub fn is_leaf(&self) -> bool {
        self.len as usize <= LANES
    }

    /// Its positions in [`Topology::order`].
    #[inline(always)]
    pub fn span(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// Children in the order of their first rows.
#[derive(Debug, Default)]
pub struct Node {
    slots: [Child; LANES],
    count: usize,
    leaves: Lanes,
}

impl Node {
    #[inline(always)]
    pub fn children(&self) -> &[Child] {
        &self.slots[..self.count]
    }

    /// The children that are leaves.
    #[inline(always)]
    pub fn leaves(&self) -> Lanes {
        self.leaves
    }
}

/// A tree without its bounds. The root is node 0, and children come after their parents.
#[derive(Debug)]
pub struct Topology {
    /// Row numbers, leaf after leaf.
    pub order: Vec<u32>,
    pub nodes: Vec<Node>,
    /// In the order of their spans.
    pub leaves: Vec<Child>,
}

impl Topology {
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
                memory::probe(2 * 4 * SAMPLE * terms.len() * size_of::<f64>())?;
                let mut splitter = Splitter {
                    terms,
                    table,
                    spare: Vec::new(),
                    sample: Sample::new(terms, runtime.level()),
                    ranked: Vec::new(),
                };
                let nodes =
                    pieces.iter_mut().map(|(start, rows)| splitter.node(*start, rows, runtime));
                nodes.collect::<Result<Vec<_>>>()
            })?;
            let first_of_next = nodes.len() + level.len();
            memory::reserve(&mut nodes, level.len())?;
            level.clear();
            for mut node in made.into_iter().flatten() {
                for child in node.slots.iter_mut().filter(|child| !child.is_leaf()) {
                    child.number = (first_of_next + level.len()) as u32;
                    level.push(child.span());
                }
                node.slots[..node.count].sort_unstable_by_key(|child| child.first_row);
                let children = node.children().iter().rev();
                node.leaves =
                    children.fold(0, |all, child| all << 1 | Lanes::from(child.is_leaf()));
                nodes.push(node);
            }
        }
        let children = nodes.iter_mut().flat_map(|node| &mut node.slots[..node.count]);
        let children = (0..).zip(children).map(|(id, child)| {
            child.id = id;
            child
        });
        let mut leaves = memory::collect(children.filter(|child| child.is_leaf()))?;
        leaves.sort_unstable_by_key(|leaf| leaf.start);
        let leaves = (0..).zip(leaves).map(|(number, leaf)| {
            leaf.number = number;
            *leaf
        });
        let leaves = memory::collect(leaves)?;
        Ok(Self { order, nodes, leaves })
    }

    /// Gives each row the number at its place in `numbers`, which ascend.
    pub fn renumber(&mut self, numbers: &[u32]) {
        let children = self.nodes.iter_mut().flat_map(|node| &mut node.slots[..node.count]);
        let firsts = children.chain(&mut self.leaves).map(|child| &mut child.first_row);
        self.order.iter_mut().chain(firsts).for_each(|row| *row = numbers[*row as usize]);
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
    sample: Sample<'a>,
    ranked: Vec<f64>,
}

impl Splitter<'_> {
    /// The node over `rows`, with its children still in the order of their spans.
    fn node(&mut self, start: usize, rows: &mut [u32], runtime: &Runtime) -> Result<Node> {
        if self.spare.len() < rows.len() {
            self.spare = memory::zeroed(rows.len())?;
        }
        // Cutting stops at parts that fill a node of their own, so that the lowest nodes are full.
        let mut small_enough = LANES;
        while small_enough * USUAL_CHILDREN < rows.len() {
            small_enough *= USUAL_CHILDREN;
        }
        let mut parts = vec![0..rows.len(); usize::from(!rows.is_empty())];
        while parts.len() < LANES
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
        let most = if rows.len() > 32 * SAMPLE { 4 * SAMPLE } else { SAMPLE };
        let size = (rows.len() / 8).clamp(SAMPLE / 4, most);
        let sample: Vec<u32> = evenly(rows, size).collect();
        // If the sample is all alike, any row that is not will do.
        let chosen = (self.best_cut(&sample))
            .or_else(|| self.best_cut(&[sample[0], self.unlike(sample[0], rows)?]));
        // Identical rows are cut by row number: the tie rule then prunes all but the first.
        let Some((slot, cut)) = chosen else {
            return rows.len().div_ceil(2 * LANES) * LANES;
        };
        let cells = self.table.column(self.terms[slot].column);
        if rows.len() <= PACKED_ROWS
            && let Some(front) = self.pack(rows, cells, cut)
        {
            return front;
        }
        self.partition(rows, |row| cut.takes(cells[row]))
    }

    /// Splits as near to `cut` as can be done without a further leaf, unless `cut` itself does.
    /// A few rows on the wrong side cost a search less than leaves that are a third empty.
    fn pack(&mut self, rows: &mut [u32], cells: &[f64], cut: Cut) -> Option<usize> {
        let front = rows.iter().filter(|&&row| cut.takes(cells[row as usize])).count();
        let spare = rows.len().next_multiple_of(LANES) - rows.len();
        let (full, over) = (front / LANES * LANES, front % LANES);
        if over == 0 || over >= LANES - spare {
            return None;
        }
        let raised = full + LANES - spare;
        let lowers = raised >= rows.len() || (full > 0 && over < raised - front);
        let front = if lowers { full } else { raised };
        self.ranked.clear();
        self.ranked.extend(rows.iter().map(|&row| cut.rank(cells[row as usize])));
        let (before, &mut pivot, _) = self.ranked.select_nth_unstable_by(front, f64::total_cmp);
        let mut ties = before.iter().filter(|&&rank| rank == pivot).count();
        Some(self.partition(rows, |row| {
            let rank = cut.rank(cells[row]);
            let tied = (rank == pivot) & (ties > 0);
            ties -= usize::from(tied);
            (rank < pivot) | tied
        }))
    }

    fn unlike(&self, example: u32, rows: &[u32]) -> Option<u32> {
        self.terms.iter().find_map(|term| {
            let cells = self.table.column(term.column);
            let usual = cells[example as usize];
            let alike = |cell: f64| cell == usual || (cell.is_nan() && usual.is_nan());
            rows.iter().copied().find(|&row| !alike(cells[row as usize]))
        })
    }

    fn best_cut(&mut self, rows: &[u32]) -> Option<(usize, Cut)> {
        if self.terms.is_empty() {
            return None;
        }
        for (cells, &row) in self.sample.rows_mut(rows.len()).zip(rows) {
            for (cell, term) in cells.iter_mut().zip(self.terms) {
                *cell = self.table.cell(row as usize, term.column);
            }
        }
        self.sample.best_cut()
    }

    fn partition(&mut self, rows: &mut [u32], mut goes_first: impl FnMut(usize) -> bool) -> usize {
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
