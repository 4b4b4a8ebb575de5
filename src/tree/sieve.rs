//! A batch of queries goes through the tree together, on 16-bit bounds alone.
//!
//! Each query starts in the node where it belongs, which gives it a limit. Then all go down from
//! the root, each into the children that its own limit leaves it, so a node is fetched once for
//! all of them.

use super::gower::{GowerTree, Home};
use super::probe::BoxOps;
use super::seeker::{Seeker, Stage};
use super::{BATCH, Part, Work};
use crate::kernel::lanes::{self, Key, LANES, Lanes};
use crate::kernel::screen::Plane;
use crate::kernel::{Aligned, Simd, dispatch};
use crate::{Result, Runtime};

/// Leaves that are screened side by side.
const GROUP: usize = 4;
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
    seeker: usize,
}

pub struct Sieve<'a, 'b> {
    pub tree: &'a GowerTree,
    pub seekers: &'b mut [Seeker<'a>],
    pub boxes: &'b mut BoxOps,
    pub work: &'b mut Work,
    pub runtime: &'b Runtime<'b>,
}

impl Sieve<'_, '_> {
    /// Takes the seekers that are [active](Seeker::is_active) through the whole tree.
    pub fn run(&mut self) -> Result<()> {
        let all: Vec<usize> =
            (0..self.seekers.len()).filter(|&at| self.seekers[at].is_active()).collect();
        let (tree, boxes, work) = (self.tree, &mut *self.boxes, &mut *self.work);
        let mut crowded = 0;
        dispatch!(self.runtime.level(), simd => for (tried, &at) in all.iter().enumerate() {
            let seeker = &mut self.seekers[at];
            // The queries of a batch are alike: if the first need exact bounds, so will the rest.
            if tried >= PILOTS && 2 * crowded > PILOTS {
                seeker.leave_for(Stage::Walk);
            } else if seeker.tightens() && let Some(home) = tree.home(simd, &seeker.sight, boxes, work) {
                start_at_home(simd, seeker, home, boxes, work);
                crowded += usize::from(tried < PILOTS && seeker.stage == Stage::Walk);
            }
            seeker.has_left_home = true;
        });
        self.descend(None, &all, &mut Vec::with_capacity(4 * all.len()))
    }

    /// `visits` is a stack, which is left as it was found.
    fn descend(
        &mut self,
        part: Option<&Part>,
        seekers: &[usize],
        visits: &mut Vec<Visit>,
    ) -> Result<()> {
        let node = number_of(part);
        let (start, leaves) = (visits.len(), self.work.leaves);
        let (nearest, mut wanted) = self.open(part, seekers, visits);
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
            let child = &self.tree.body.shape.nodes[node].children()[lane];
            let number = child.number as usize;
            let finished_at_home = !self.tree.has_inner_children(number);
            let (mut count, mut callers) = (0, callers[lane]);
            while callers != 0 {
                let visit = &visits[start + callers.trailing_zeros() as usize];
                callers &= callers - 1;
                let seeker = &self.seekers[visit.seeker];
                let reach = if exact { seeker.box_reach() } else { u16::MAX };
                let done = finished_at_home & (seeker.home == Some(number));
                entering[count % BATCH] = visit.seeker;
                count += usize::from((visit.bounds.0[lane] <= reach) & !done);
            }
            if count > 0 {
                self.descend(Some(child), &entering[..count], visits)?;
            }
        }
        visits.truncate(start);
        Ok(())
    }

    /// Bounds the children of a node for some seekers, and screens those that are leaves. Returns
    /// the least bound of each other child, and those of them that any seeker needs.
    fn open(
        &mut self,
        part: Option<&Part>,
        seekers: &[usize],
        visits: &mut Vec<Visit>,
    ) -> (Plane, Lanes) {
        let (tree, boxes, work) = (self.tree, &mut *self.boxes, &mut *self.work);
        let node = number_of(part);
        let (mut nearest, mut wanted) = (Aligned([u16::MAX; LANES]), 0);
        let leaves = tree.body.shape.nodes[node].leaves();
        dispatch!(self.runtime.level(), simd => for &at in seekers {
            let seeker = &mut self.seekers[at];
            if !seeker.is_active() || part.is_some_and(|part| seeker.skips(part)) {
                continue;
            }
            let (bounds, live) = bound(simd, seeker, node, boxes, work);
            if live & leaves != 0 && seeker.home != Some(node) {
                screen(simd, seeker, node, (&bounds, live & leaves), work);
            }
            if live & !leaves != 0 {
                lanes::lower(simd, &mut nearest.0, &bounds.0);
                wanted |= live;
                visits.push(Visit { bounds, live, seeker: at });
            }
        });
        (nearest, wanted & !leaves)
    }
}

/// The root is the one node that is no part of another.
fn number_of(node: Option<&Part>) -> usize {
    node.map_or(0, |node| node.number as usize)
}

/// The bounds of a node's children, and the children within the seeker's reach.
#[inline(always)]
fn bound<S: Simd>(
    simd: S,
    seeker: &mut Seeker,
    node: usize,
    boxes: &mut BoxOps,
    work: &mut Work,
) -> (Plane, Lanes) {
    let tree = seeker.sight.tree;
    let reach = match tree.has_fixed_bounds(node) {
        true => seeker.box_reach(),
        false => seeker.tuned_allowance(boxes),
    };
    work.nodes += 1;
    let (bounds, admitted) = tree.box_bounds(simd, &seeker.sight, boxes, node);
    (bounds, admitted & u16::at_most(simd, &bounds.0, reach))
}

/// Screens the leaves of a seeker's own node: first the nearest, while its limit falls fast.
#[inline(always)]
fn start_at_home<S: Simd>(
    simd: S,
    seeker: &mut Seeker,
    Home { node, mut bounds, admitted, nearest }: Home,
    boxes: &mut BoxOps,
    work: &mut Work,
) {
    let tree = seeker.sight.tree;
    let fixed = tree.has_fixed_bounds(node);
    let mut live = admitted & tree.body.shape.nodes[node].leaves();
    seeker.home = Some(node);
    for round in 0..3 {
        if fixed {
            live &= u16::at_most(simd, &bounds.0, seeker.box_reach());
        } else if round == 2 {
            let within;
            (bounds, within) = bound(simd, seeker, node, boxes, work);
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
        screen(simd, seeker, node, (&bounds, some), work);
        if live == 0 {
            return;
        }
    }
}

/// Hands a seeker the near rows of the `live` leaves of a node. It is large, so it is compiled
/// once and not into each caller.
#[inline(never)]
fn screen<S: Simd>(
    simd: S,
    seeker: &mut Seeker,
    node: usize,
    leaves: (&Plane, Lanes),
    work: &mut Work,
) {
    simd.vectorize(
        #[inline(always)]
        || screen_leaves(simd, seeker, node, leaves, work),
    );
}

#[inline(always)]
fn screen_leaves<S: Simd>(
    simd: S,
    seeker: &mut Seeker,
    node: usize,
    (bounds, mut live): (&Plane, Lanes),
    work: &mut Work,
) {
    let tree = seeker.sight.tree;
    let leaves = tree.leaves_under(node);
    let children = tree.body.shape.nodes[node].children();
    if seeker.filters() {
        let mut rest = live;
        while rest != 0 {
            let lane = lanes::pop(&mut rest);
            live ^= Lanes::from(seeker.skips(&children[lane])) << lane;
        }
    }
    let (mut chosen, mut keys) = ([0; GROUP], [Aligned([0; LANES]); GROUP]);
    while live != 0 && seeker.is_active() {
        let before = live.count_ones();
        let mut near = 0;
        macro_rules! try_groups_of {
            ($size:expr) => {
                if near == 0
                    && let Some(group) = seeker.sight.rows.first_near::<S, $size>(
                        simd,
                        &leaves,
                        &mut live,
                        seeker.reach,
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
        while near != 0 && seeker.is_active() {
            let at = lanes::pop(&mut near) % GROUP;
            let (leaf, bound) = (&children[chosen[at]], bounds.0[chosen[at] % LANES]);
            let rows = lanes::first(leaf.span().len())
                & seeker.sight.rows.admitted(simd, leaves.get(chosen[at]));
            seeker.meet(simd, leaf, bound, (&keys[at].0, rows), work);
        }
        if tree.has_fixed_bounds(node) {
            live &= u16::at_most(simd, &bounds.0, seeker.box_reach());
        }
    }
}
