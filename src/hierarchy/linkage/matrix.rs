//! The last merges, by chains of nearest neighbours on the matrix of the clusters that are left.

use super::clusters::Clusters;
use super::totals::{Lineup, PairTotals, Points, TARGETS_PER_CALL};
use crate::runtime::chunks;
use crate::{Result, Runtime, memory};

/// The most clusters that ever get a matrix, which then takes 256 MB.
const MOST: usize = 8000;

/// The matrix's share of the progress figure.
pub const STEPS_PER_POINT: usize = 1024;

/// The number of clusters at which a matrix gets cheaper than further passes over `points`.
/// The cost of the one grows with the square of the clusters, that of the other with the terms.
pub fn size_for(points: usize, terms: usize) -> usize {
    ((points as f64 * (terms as f64).sqrt()) as usize / 20).clamp(200, MOST).min(points)
}

pub fn bytes(clusters: usize) -> f64 {
    (pairs(clusters) * size_of::<f64>()) as f64
}

fn pairs(clusters: usize) -> usize {
    clusters * clusters.saturating_sub(1) / 2
}

/// Where the distance of two different clusters stands in the lower triangle.
#[inline(always)]
fn place(a: usize, b: usize) -> usize {
    pairs(a.max(b)) + a.min(b)
}

pub fn merge_all(clusters: &mut Clusters, points: &Points, runtime: &Runtime) -> Result<()> {
    let mut numbers = clusters.numbers()?;
    // The largest first: they are then targets, whose work the threads share.
    numbers.sort_unstable_by_key(|&at| (std::cmp::Reverse(clusters.points(at).len()), at));
    let mut distances = measure(&numbers, clusters, points, runtime)?;
    let mut rows: Vec<f64> = memory::collect(numbers.iter().map(|&at| clusters.mass(at).rows))?;
    let mut live: Vec<usize> = memory::collect(0..numbers.len())?;
    let mut chain: Vec<usize> = memory::with_capacity(numbers.len())?;
    while live.len() > 1 {
        runtime.check()?;
        if chain.is_empty() {
            chain.push(live[0]);
        }
        let (tip, previous) =
            (chain[chain.len() - 1], chain.len().checked_sub(2).map(|at| chain[at]));
        // A tie goes to the previous link, so the chain cannot circle.
        let mut nearest = previous.unwrap_or(live[usize::from(live[0] == tip)]);
        let mut between = distances[place(tip, nearest)];
        for &other in live.iter().filter(|&&other| other != tip) {
            if distances[place(tip, other)] < between {
                (nearest, between) = (other, distances[place(tip, other)]);
            }
        }
        if previous != Some(nearest) {
            chain.push(nearest);
            continue;
        }
        chain.truncate(chain.len() - 2);
        let (gone, kept) = (tip.min(nearest), tip.max(nearest));
        live.retain(|&other| other != gone);
        for &other in live.iter().filter(|&&other| other != kept) {
            let [x, y] = [gone, kept].map(|side| distances[place(side, other)]);
            let parts = [(rows[gone], x), (rows[kept], y)];
            // Rounding must not undercut both parts, which could lead the chain back into itself.
            let distance = clusters.criterion.after_merge(parts, between, rows[other]);
            distances[place(kept, other)] = distance.max(x.min(y));
        }
        rows[kept] += rows[gone];
        numbers[kept] = clusters.merge(numbers[gone], numbers[kept], between)?;
    }
    Ok(())
}

fn measure(
    numbers: &[u32],
    clusters: &Clusters,
    points: &Points,
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    let sets = Lineup::new(points, numbers.iter().map(|&at| clusters.points(at)))?;
    let masses = memory::collect(numbers.iter().map(|&at| clusters.mass(at)))?;
    let mut distances = memory::zeroed(pairs(numbers.len()))?;
    let mut rest = &mut distances[..];
    let tasks = memory::collect(sets.calls(points.metric)?.into_iter().filter_map(|sources| {
        Some((rest.split_off_mut(..pairs(sources.end) - pairs(sources.start))?, sources))
    }))?;
    let steps_per_pair =
        (STEPS_PER_POINT * points.len()) as f64 / pairs(points.len()).max(1) as f64;
    runtime.for_each(tasks.into_iter().rev(), |(lines, sources)| {
        let mut pair_totals = PairTotals::new(points)?;
        for targets in chunks(sources.end - 1, TARGETS_PER_CALL) {
            let totals =
                pair_totals.totals((&sets, sources.clone()), (&sets, targets.clone()), runtime)?;
            for (a, totals) in sources.clone().zip(totals.chunks_exact(targets.len())) {
                let line = &mut lines[pairs(a) - pairs(sources.start)..][..a];
                for (b, &total) in (targets.start..a).zip(totals) {
                    line[b] = clusters.criterion.distance(total, masses[a], masses[b]);
                }
            }
            let size = |run| sets.places(run).len() as f64;
            runtime.advance((size(sources.clone()) * size(targets) * steps_per_pair) as usize);
        }
        Ok(())
    })?;
    Ok(distances)
}
