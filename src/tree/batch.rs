//! A batch of queries goes through the tree together, on 16-bit bounds alone.
//!
//! Each query starts in the node where it belongs, which gives it a limit. Then all go down from
//! the root, each into the children that its own limit leaves it, so a node is fetched once for
//! all of them.

use super::gower::GowerTree;
use super::quantized_query::BoxOps;
use super::query_state::QueryState;
use super::query_view::StartNode;
use super::searcher::{BATCH, Work};
use super::stage::Outcome;
use super::topology::Child;
use crate::kernel::lanes::{self, Key, LANES, Lanes};
use crate::kernel::screen::{GROUP, Plane};
use crate::kernel::strips::TILE_BYTES;
use crate::kernel::{Aligned, Simd, dispatch};
use crate::{Result, Runtime};

/// The queries by which a batch is judged.
const PILOTS: usize = 3;
/// Leaves between two looks at whether the job is cancelled.
const UNCHECKED_LEAVES: usize = 1 << 16;

const _: () = assert!(BATCH <= u64::BITS as usize);

/// One query in one node.
struct Visit {
    bounds: Plane,
    /// The children that it may still need.
    live: Lanes,
    query: usize,
}

pub struct BatchTraversal<'a, 'b> {
    pub tree: &'a GowerTree,
    pub queries: &'b mut [QueryState<'a>],
    pub boxes: &'b mut BoxOps,
    pub work: &'b mut Work,
    pub runtime: &'b Runtime<'b>,
}

impl BatchTraversal<'_, '_> {
    /// Takes the queries that are [active](QueryState::is_active) through the whole tree.
    pub fn run(&mut self) -> Result<()> {
        let all: Vec<usize> =
            (0..self.queries.len()).filter(|&at| self.queries[at].is_active()).collect();
        let (boxes, work) = (&mut *self.boxes, &mut *self.work);
        let mut crowded = 0;
        dispatch!(self.runtime.level(), simd => for (tried, &at) in all.iter().enumerate() {
            let query = &mut self.queries[at];
            // The queries of a batch are alike: if the first need exact bounds, so will the rest.
            if tried >= PILOTS && 2 * crowded > PILOTS {
                query.leave(Outcome::Ties);
            } else if query.tightens() && let Some(start) = query.view.start(simd, boxes, work) {
                screen_start_node(simd, query, start, boxes, work);
                crowded += usize::from(tried < PILOTS && query.stage == Outcome::Ties.next_stage());
            }
            query.has_left_start = true;
        });
        self.descend(None, &all, &mut Vec::with_capacity(4 * all.len()))
    }

    /// `visits` is a stack, which is left as it was found.
    fn descend(
        &mut self,
        child: Option<&Child>,
        queries: &[usize],
        visits: &mut Vec<Visit>,
    ) -> Result<()> {
        let node = number_of(child);
        let (start, leaves) = (visits.len(), self.work.leaves);
        let (nearest, mut wanted) = self.open(child, queries, visits);
        if leaves / UNCHECKED_LEAVES != self.work.leaves / UNCHECKED_LEAVES {
            self.runtime.check()?;
        }
        if wanted == 0 {
            return Ok(());
        }
        // By child, one bit per visit.
        let mut callers = [0_u64; LANES];
        for (place, visit) in visits[start..].iter().enumerate() {
            let mut live = visit.live;
            while live != 0 {
                callers[lanes::pop(&mut live)] |= 1 << place;
            }
        }
        let mut entering = [0; BATCH];
        let exact = self.tree.has_fixed_bounds(node);
        while wanted != 0 {
            let lane =
                dispatch!(self.runtime.level(), simd => u16::least(simd, &nearest.0, wanted));
            wanted ^= 1 << lane;
            let child = &self.tree.data.topology.nodes[node].children()[lane];
            let number = child.number as usize;
            let has_only_leaves = !self.tree.has_inner_children(number);
            let (mut count, mut callers) = (0, callers[lane]);
            while callers != 0 {
                let visit = &visits[start + callers.trailing_zeros() as usize];
                callers &= callers - 1;
                let query = &self.queries[visit.query];
                let threshold = if exact { query.box_threshold() } else { u16::MAX };
                let done = has_only_leaves & (query.start == Some(number));
                entering[count % BATCH] = visit.query;
                count += usize::from((visit.bounds.0[lane] <= threshold) & !done);
            }
            if count > 0 {
                self.descend(Some(child), &entering[..count], visits)?;
            }
        }
        visits.truncate(start);
        Ok(())
    }

    /// Bounds the children of a node for some queries, and screens those that are leaves. Returns
    /// the least bound of each other child, and those of them that any query needs.
    fn open(
        &mut self,
        child: Option<&Child>,
        queries: &[usize],
        visits: &mut Vec<Visit>,
    ) -> (Plane, Lanes) {
        let (tree, boxes, work) = (self.tree, &mut *self.boxes, &mut *self.work);
        let node = number_of(child);
        let (mut nearest, mut wanted) = (Aligned([u16::MAX; LANES]), 0);
        let leaves = tree.data.topology.nodes[node].leaves();
        let per_tile = (TILE_BYTES / size_of::<Plane>() / tree.quantization.leaf_planes)
            .max(1)
            .next_multiple_of(GROUP);
        let mut tiled = Vec::new();
        dispatch!(self.runtime.level(), simd => for &at in queries {
            let query = &mut self.queries[at];
            if !query.is_active() || child.is_some_and(|child| query.skips(child)) {
                continue;
            }
            let (bounds, live) = bound(simd, query, node, boxes, work);
            if live & leaves != 0 && query.start != Some(node) {
                if (live & leaves).count_ones() as usize > per_tile + GROUP {
                    tiled.push(Visit { bounds, live: live & leaves, query: at });
                } else {
                    screen(simd, query, node, (&bounds, live & leaves), work);
                }
            }
            if live & !leaves != 0 {
                lanes::lower(simd, &mut nearest.0, &bounds.0);
                wanted |= live;
                visits.push(Visit { bounds, live, query: at });
            }
        });
        // Leaves that overflow the first cache are taken a few at a time, each for all queries.
        for end in (per_tile..LANES + per_tile).step_by(per_tile).filter(|_| !tiled.is_empty()) {
            let tile = lanes::first(end.min(LANES)) & !lanes::first(end - per_tile);
            dispatch!(self.runtime.level(), simd => for visit in tiled.iter().filter(|visit| visit.live & tile != 0) {
                screen(simd, &mut self.queries[visit.query], node, (&visit.bounds, visit.live & tile), work);
            });
        }
        (nearest, wanted & !leaves)
    }
}

/// The root is the one node that is no child of another.
fn number_of(node: Option<&Child>) -> usize {
    node.map_or(0, |node| node.number as usize)
}

/// The bounds of a node's children, and the children within the query's threshold.
#[inline(always)]
fn bound<S: Simd>(
    simd: S,
    query: &mut QueryState,
    node: usize,
    boxes: &mut BoxOps,
    work: &mut Work,
) -> (Plane, Lanes) {
    let tree = query.view.tree;
    let threshold = match tree.has_fixed_bounds(node) {
        true => query.box_threshold(),
        false => query.tuned_allowance(boxes),
    };
    work.nodes += 1;
    let (bounds, admitted) = query.view.box_bounds(simd, boxes, node);
    (bounds, admitted & u16::at_most(simd, &bounds.0, threshold))
}

/// Screens the leaves of a query's own node: first the nearest, while its limit falls fast.
#[inline(always)]
fn screen_start_node<S: Simd>(
    simd: S,
    query: &mut QueryState,
    StartNode { node, mut bounds, admitted, nearest }: StartNode,
    boxes: &mut BoxOps,
    work: &mut Work,
) {
    let tree = query.view.tree;
    let fixed = tree.has_fixed_bounds(node);
    let mut live = admitted & tree.data.topology.nodes[node].leaves();
    query.start = Some(node);
    for round in 0..3 {
        if fixed {
            live &= u16::at_most(simd, &bounds.0, query.box_threshold());
        } else if round == 2 {
            let within;
            (bounds, within) = bound(simd, query, node, boxes, work);
            live &= within;
        }
        let mut some = if round == 0 { live & 1 << nearest } else { live };
        if round == 1 && live.count_ones() as usize > GROUP {
            some = 0;
            for _ in 0..GROUP {
                some |= 1 << u16::least(simd, &bounds.0, live & !some);
            }
        }
        live ^= some;
        screen(simd, query, node, (&bounds, some), work);
        if live == 0 {
            return;
        }
    }
}

/// Hands a query the near rows of the `live` leaves of a node. It is large, so it is compiled
/// once and not into each caller.
#[inline(never)]
fn screen<S: Simd>(
    simd: S,
    query: &mut QueryState,
    node: usize,
    leaves: (&Plane, Lanes),
    work: &mut Work,
) {
    simd.vectorize(
        #[inline(always)]
        || screen_leaves(simd, query, node, leaves, work),
    );
}

#[inline(always)]
fn screen_leaves<S: Simd>(
    simd: S,
    query: &mut QueryState,
    node: usize,
    (bounds, mut live): (&Plane, Lanes),
    work: &mut Work,
) {
    let tree = query.view.tree;
    let leaves = tree.leaves_under(node);
    let children = tree.data.topology.nodes[node].children();
    if query.filters() {
        let mut rest = live;
        while rest != 0 {
            let lane = lanes::pop(&mut rest);
            live ^= Lanes::from(query.skips(&children[lane])) << lane;
        }
    }
    let (mut chosen, mut keys) = ([0; GROUP], [Aligned([0; LANES]); GROUP]);
    while live != 0 && query.is_active() {
        let before = live.count_ones();
        let mut near = 0;
        macro_rules! try_groups_of {
            ($size:expr) => {
                if near == 0
                    && let Some(group) = query.view.rows.first_near::<S, $size>(
                        simd,
                        &leaves,
                        &mut live,
                        query.threshold,
                    )
                {
                    chosen[..$size].copy_from_slice(&group.0);
                    keys[..$size].copy_from_slice(&group.1);
                    near = group.2;
                }
            };
        }
        try_groups_of!(GROUP);
        try_groups_of!(2);
        try_groups_of!(1);
        work.leaves += (before - live.count_ones()) as usize;
        while near != 0 && query.is_active() {
            let at = lanes::pop(&mut near) % GROUP;
            let (leaf, bound) = (&children[chosen[at]], bounds.0[chosen[at] % LANES]);
            let rows = lanes::first(leaf.span().len())
                & query.view.rows.admitted(simd, leaves.get(chosen[at]));
            query.meet(simd, leaf, bound, (&keys[at].0, rows), work);
        }
        if tree.has_fixed_bounds(node) {
            live &= u16::at_most(simd, &bounds.0, query.box_threshold());
        }
    }
}
