//! Each point's core distance and nearest neighbours, from which most edges can be read off.
//!
//! Points go by their *position* in the tree's order, so that neighbours are close in memory.

use super::Reach;
use crate::hierarchy::distinct::DistinctRows;
use crate::neighbors::Index;
use crate::tree::{BATCH, Hit, Nearest};
use crate::{Result, Runtime, memory};

/// How many neighbours are kept. More cost more to find than they save later.
const KEPT: usize = 8;

/// An edge from a point that is known from the context.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub height: f64,
    pub to: u32,
}

impl Link {
    pub const NONE: Self = Self { height: f64::INFINITY, to: 0 };
}

/// What is known of one point's edges.
#[derive(Clone, Copy, Debug)]
pub struct Neighborhood {
    heights: [f64; KEPT],
    ends: [u32; KEPT],
    /// No other edge that leaves the point's component is lighter.
    pub floor: f64,
}

impl Neighborhood {
    const EMPTY: Self =
        Self { heights: [f64::INFINITY; KEPT], ends: [0; KEPT], floor: f64::INFINITY };

    /// The lightest known edge to a position that is `foreign`; of equals, the nearest.
    #[inline]
    pub fn lightest(&self, foreign: impl Fn(u32) -> bool) -> Link {
        let mut lightest = Link::NONE;
        for (&height, &to) in self.heights.iter().zip(&self.ends) {
            if height < lightest.height && foreign(to) {
                lightest = Link { height, to };
            }
        }
        lightest
    }

    /// Notes the lightest of all edges that leave the component.
    pub fn learn(&mut self, link: Link) {
        (self.heights[0], self.ends[0], self.floor) = (link.height, link.to, link.height);
    }
}

pub struct Neighborhoods {
    /// By point.
    pub positions: Vec<u32>,
    /// By position.
    pub cores: Vec<f64>,
    /// By position.
    pub known: Vec<Neighborhood>,
}

impl Neighborhoods {
    pub fn new(
        index: &Index,
        distinct: &DistinctRows,
        reach: Reach,
        runtime: &Runtime,
    ) -> Result<Self> {
        let order = index.forest(runtime)?.order();
        let mut positions = memory::zeroed(order.len())?;
        (0..).zip(order).for_each(|(position, &point)| positions[point as usize] = position);
        let mut cores = memory::zeroed::<f64>(order.len())?;
        let mut known = memory::filled(Neighborhood::EMPTY, order.len())?;

        let k = (reach.min_samples - 1).min(order.len()).max(KEPT);
        let batch = ((1 << 16) / k).clamp(1, BATCH);
        let tasks = order.chunks(batch).zip(cores.chunks_mut(batch)).zip(known.chunks_mut(batch));
        runtime.for_each(tasks, |((points, cores), known)| {
            let mut collectors: Vec<_> = points.iter().map(|_| Nearest::new(k)).collect();
            for (collector, &point) in collectors.iter_mut().zip(points) {
                collector.restart(point, reach.radius);
            }
            index.search(index.reference(), points, &mut collectors, runtime)?;
            for (place, collector) in collectors.iter_mut().enumerate() {
                let (hits, known) = (collector.sorted(), &mut known[place]);
                let own = distinct.distance_of_copies(index.metric(), points[place]);
                let own = Hit { distance: own, row: points[place] };
                cores[place] = core_distance(own, hits, distinct, reach.min_samples);
                for ((height, end), hit) in known.heights.iter_mut().zip(&mut known.ends).zip(hits)
                {
                    (*height, *end) = (hit.distance, positions[hit.row as usize]);
                }
                known.floor = known.heights[KEPT - 1].max(cores[place]);
            }
            runtime.advance(points.len());
            Ok(())
        })?;

        runtime.for_each(
            known.chunks_mut(4096).zip(cores.chunks(4096)),
            |(known, own_cores)| {
                for (known, &core) in known.iter_mut().zip(own_cores) {
                    for (height, &end) in known.heights.iter_mut().zip(&known.ends) {
                        *height = height.max(core).max(cores[end as usize]);
                    }
                }
                Ok(())
            },
        )?;
        Ok(Self { positions, cores, known })
    }

    pub fn into_cores_by_point(self) -> Result<Vec<f64>> {
        memory::collect(self.positions.iter().map(|&position| self.cores[position as usize]))
    }
}

/// The distance that takes in `min_samples` rows, given a point's `own` distance from its copies
/// and its nearest `others`.
fn core_distance(own: Hit, others: &[Hit], distinct: &DistinctRows, min_samples: usize) -> f64 {
    if min_samples == 1 {
        return 0.0;
    }
    let (nearer, further) = others.split_at(others.partition_point(|hit| hit.precedes(own)));
    let mut rows = 1;
    let reached = nearer.iter().chain([&own]).chain(further).find(|hit| {
        rows += distinct.observations(hit.row).len() - usize::from(hit.row == own.row);
        rows >= min_samples
    });
    reached.map(|hit| hit.distance).filter(|core| core.is_finite()).unwrap_or(f64::INFINITY)
}
