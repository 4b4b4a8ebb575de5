//! Borůvka's rounds: each component takes the lightest edge that leaves it.
//!
//! Most such edges are among the known neighbours. A point searches the tree only if an unknown
//! edge of its could be lighter than its component's best, and passes over its own component.

use std::ops::Range;

use super::neighborhoods::{Link, Neighborhoods};
use crate::hierarchy::dendrogram::Edge;
use crate::hierarchy::union_find::UnionFind;
use crate::kernel::lanes::Lanes;
use crate::neighbors::Index;
use crate::tree::{BATCH, Child, Collector, Hit, NO_ROW};
use crate::{Result, Runtime, memory};

/// The rounds' share of the progress figure, beside one step for a point's neighbours.
pub const STEPS_PER_POINT: usize = 3;
/// Stands for the component of a child that holds several.
const MIXED: u32 = u32::MAX;
const NO_EDGE: Edge = Edge { a: 0, b: 0, height: f64::INFINITY };
/// A component's points search in waves, every so-manieth first, so that a few tighten the limit
/// for the many. Limits stand still during a wave, so the edges do not depend on the threads.
const WAVES: [u32; 5] = [u32::MAX, 512, 64, 8, 1];

/// The edges of the forest, between points.
pub fn span(
    index: &Index,
    neighborhoods: &mut Neighborhoods,
    radius: f64,
    runtime: &Runtime,
) -> Result<Vec<Edge>> {
    let forest = index.forest(runtime)?;
    let (order, positions) = (forest.order(), &neighborhoods.positions);
    // For each position of the further trees, the same point's in the main one.
    let further = forest.trees[1..].iter().flat_map(|tree| tree.order());
    let further = memory::collect(further.map(|&point| positions[point as usize]))?;
    let mut cores = memory::collect(neighborhoods.cores.iter().copied())?;
    copy_to_further_trees(&mut cores, &further)?;
    let least_core = |span: Range<usize>| cores[span].iter().copied().fold(f64::INFINITY, f64::min);
    let least_cores = memory::collect(forest.spans().map(least_core))?;
    drop(cores);
    let mut components: Vec<u32> = memory::collect(0..order.len() as u32)?;
    let mut count = order.len();
    let mut edges = memory::with_capacity(count)?;
    let mut steps_left = count * STEPS_PER_POINT;
    while count > 1 {
        copy_to_further_trees(&mut components, &further)?;
        let mut round = Round::new(&components, count, neighborhoods, runtime)?;
        let pending = round.pending(neighborhoods)?;
        let steps = if pending.iter().all(Vec::is_empty) { 0 } else { steps_left / 5 };
        steps_left -= steps;
        let steps_per_search = steps as f64 / pending.iter().map(Vec::len).sum::<usize>() as f64;
        let sole_component = |span: Range<usize>| {
            let members = &components[span];
            if members.iter().all(|&member| member == members[0]) { members[0] } else { MIXED }
        };
        let children = ChildSummaries {
            components: memory::collect(forest.spans().map(sole_component))?,
            least_cores: &least_cores,
        };
        for wave in pending {
            let searcher = EdgeSearch { index, children: &children, radius, steps_per_search };
            round.search(wave, &searcher, neighborhoods, runtime)?;
        }

        let mut sets = UnionFind::new(count)?;
        let before = edges.len();
        for edge in round.chosen() {
            if sets.join(components[edge.a as usize], components[edge.b as usize]) {
                edges.push(Edge { a: order[edge.a as usize], b: order[edge.b as usize], ..edge });
            }
        }
        if edges.len() == before {
            break;
        }
        components.truncate(order.len());
        count = renumber(&mut components, &mut sets, count)?;
    }
    Ok(edges)
}

fn copy_to_further_trees<T: Copy>(values: &mut Vec<T>, positions: &[u32]) -> Result<()> {
    memory::reserve(values, positions.len())?;
    positions.iter().for_each(|&position| values.push(values[position as usize]));
    Ok(())
}

/// Numbers the united components from 0, and returns how many there are.
fn renumber(components: &mut [u32], sets: &mut UnionFind, count: usize) -> Result<usize> {
    let mut names = memory::zeroed::<u32>(count)?;
    let mut united = 0;
    for root in (0..count as u32).filter(|&component| sets.root(component) == component) {
        names[root as usize] = united;
        united += 1;
    }
    for component in 0..count {
        names[component] = names[sets.root(component as u32) as usize];
    }
    components.iter_mut().for_each(|component| *component = names[*component as usize]);
    Ok(united as usize)
}

/// The lightest edges found so far, between positions.
struct Round<'a> {
    /// By position, in all trees.
    components: &'a [u32],
    /// By component.
    best: Vec<Edge>,
    /// The largest component sits the round out: the others find it, at less cost.
    resting: u32,
}

impl<'a> Round<'a> {
    /// Starts from the edges that are known.
    fn new(
        components: &'a [u32],
        count: usize,
        neighborhoods: &Neighborhoods,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut best = memory::filled(NO_EDGE, count)?;
        let mut sizes = memory::zeroed::<u32>(count)?;
        for ((a, known), &own) in (0..).zip(&neighborhoods.known).zip(components) {
            if a % 65_536 == 0 {
                runtime.check()?;
            }
            sizes[own as usize] += 1;
            let Link { height, to } = known.lightest(|to| components[to as usize] != own);
            if height < best[own as usize].height {
                best[own as usize] = Edge { a, b: to, height };
            }
        }
        let resting = (0..count as u32).max_by_key(|&component| sizes[component as usize]);
        Ok(Self { components, best, resting: resting.unwrap_or_default() })
    }

    /// The height that an edge from this position has to beat.
    fn limit(&self, position: u32) -> f64 {
        self.best[self.components[position as usize] as usize].height
    }

    fn could_improve(&self, position: u32, neighborhoods: &Neighborhoods) -> bool {
        self.components[position as usize] != self.resting
            && neighborhoods.known[position as usize].floor < self.limit(position)
    }

    /// The positions that may have to search, wave by wave.
    fn pending(&self, neighborhoods: &Neighborhoods) -> Result<[Vec<u32>; WAVES.len()]> {
        let mut waves = WAVES.map(|_| Vec::new());
        let mut met = memory::zeroed::<u32>(self.best.len())?;
        for (position, &component) in (0..).zip(&self.components[..neighborhoods.known.len()]) {
            if self.could_improve(position, neighborhoods) {
                let rank = &mut met[component as usize];
                let wave = &mut waves[WAVES.iter().take_while(|&&step| *rank % step != 0).count()];
                memory::reserve(wave, 1)?;
                wave.push(position);
                *rank += 1;
            }
        }
        Ok(waves)
    }

    fn search(
        &mut self,
        mut wave: Vec<u32>,
        searcher: &EdgeSearch,
        neighborhoods: &mut Neighborhoods,
        runtime: &Runtime,
    ) -> Result<()> {
        wave.retain(|&position| self.could_improve(position, neighborhoods));
        let mut found = memory::filled(None, wave.len())?;
        runtime.for_each(wave.chunks(BATCH).zip(found.chunks_mut(BATCH)), |(batch, found)| {
            searcher.search(batch, self, neighborhoods, found, runtime)
        })?;
        for (&position, found) in wave.iter().zip(&found) {
            let known = &mut neighborhoods.known[position as usize];
            match *found {
                Some(link) => known.learn(link),
                None => known.floor = self.limit(position),
            }
        }
        for (&a, found) in wave.iter().zip(found) {
            let Some(Link { height, to: b }) = found else { continue };
            for end in [a, b] {
                if height < self.limit(end) {
                    self.best[self.components[end as usize] as usize] = Edge { a, b, height };
                }
            }
        }
        Ok(())
    }

    fn chosen(&self) -> impl Iterator<Item = Edge> {
        let active = (0..).zip(&self.best).filter(|(component, _)| *component != self.resting);
        active.map(|(_, edge)| *edge).filter(|edge| edge.height.is_finite())
    }
}

/// What lets a search pass over a node or leaf, by the child's id.
struct ChildSummaries<'a> {
    components: Vec<u32>,
    least_cores: &'a [f64],
}

struct EdgeSearch<'a> {
    index: &'a Index<'a>,
    children: &'a ChildSummaries<'a>,
    radius: f64,
    steps_per_search: f64,
}

impl EdgeSearch<'_> {
    /// Finds each position's lightest edge out of its component, if that beats the best so far.
    fn search(
        &self,
        batch: &[u32],
        round: &Round,
        neighborhoods: &Neighborhoods,
        found: &mut [Option<Link>],
        runtime: &Runtime,
    ) -> Result<()> {
        let order = self.index.forest(runtime)?.order();
        let points: Vec<u32> = batch.iter().map(|&at| order[at as usize]).collect();
        let outward = |&position: &u32| Outward {
            component: round.components[position as usize],
            core: neighborhoods.cores[position as usize],
            limit: match round.limit(position) {
                f64::INFINITY => Hit::limit(self.radius),
                distance => Hit { distance, row: 0 },
            },
            nearest: NO_ROW,
            components: round.components,
            neighborhoods,
            children: self.children,
        };
        let mut collectors: Vec<_> = batch.iter().map(outward).collect();
        self.index.search(self.index.reference(), &points, &mut collectors, runtime)?;
        for (found, Outward { nearest, limit, .. }) in found.iter_mut().zip(collectors) {
            *found = (nearest != NO_ROW).then_some(Link { height: limit.distance, to: nearest });
        }
        runtime.advance((self.steps_per_search * batch.len() as f64) as usize);
        Ok(())
    }
}

/// Looks for the lightest edge from one point to another component.
struct Outward<'a> {
    component: u32,
    core: f64,
    limit: Hit,
    /// The position at the end of that edge, once there is one.
    nearest: u32,
    components: &'a [u32],
    neighborhoods: &'a Neighborhoods,
    children: &'a ChildSummaries<'a>,
}

impl Collector for Outward<'_> {
    #[inline(always)]
    fn limit(&self) -> Hit {
        self.limit
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        if !hit.precedes(self.limit) {
            return;
        }
        let position = self.neighborhoods.positions[hit.row as usize];
        let cores = self.core.max(self.neighborhoods.cores[position as usize]);
        let edge = Hit { distance: hit.distance.max(cores), ..hit };
        if edge.precedes(self.limit) && self.components[position as usize] != self.component {
            (self.limit, self.nearest) = (edge, position);
        }
    }

    #[inline(always)]
    fn skips(&self, child: &Child) -> bool {
        self.children.components[child.id as usize] == self.component
            || self.children.least_cores[child.id as usize] > self.limit.distance
    }

    #[inline(always)]
    fn wanted(&self, positions: Range<usize>) -> Lanes {
        let foreign = self.components[positions].iter().map(|&other| other != self.component);
        (0..).zip(foreign).fold(0, |lanes, (lane, foreign)| lanes | Lanes::from(foreign) << lane)
    }
}
