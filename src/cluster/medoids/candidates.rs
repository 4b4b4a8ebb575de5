//! The rows worth trying as medoids, in a table too large to try them all.

use super::rows::{Chosen, Rows};
use super::swaps::Search;
use crate::cluster::draws::Draws;
use crate::kernel::strips::Tile;
use crate::random::{Random, stream};
use crate::{Result, memory};

/// The rows that judge a cluster's members in the first heat of their race.
const FIRST_JUDGES: usize = 16;
/// Each heat keeps one in so many of its field, and has so many times the judges of the last.
const NARROWING: usize = 4;
/// No heat has more judges.
const MOST_JUDGES: usize = 1 << 14;

/// For each medoid, the `count` rows of its cluster that promise most in its place.
pub fn central(search: &Search, count: usize, seed: u64) -> Result<Vec<u32>> {
    let rows = search.rows;
    // By slot: the rows whose nearest medoid it is, and those whose second nearest.
    let mut near = memory::filled([Vec::new(), Vec::new()], search.medoids.len())?;
    for row in rows.counted() {
        let slots = search.nearest[row as usize].slots;
        for (rank, &slot) in slots.iter().enumerate().take(search.medoids.len()) {
            let list = &mut near[slot as usize][rank];
            memory::reserve(list, 1)?;
            list.push(row);
        }
    }
    let winners =
        rows.runtime.map(near.into_iter().enumerate(), |(slot, [members, neighbours])| {
            let weighted =
                members.iter().chain(&neighbours).map(|&row| (row, rows.weights[row as usize]));
            let judges = Draws::new(weighted, MOST_JUDGES, &mut stream(seed, slot))?;
            race(search, slot, members, &judges, count)
        })?;
    memory::collect(winners.into_iter().flatten())
}

/// Keeps the best part of the `field` in each heat, and judges those on more rows. A judge's
/// cost is its distance to the candidate, or to another medoid if that is nearer.
fn race(
    search: &Search,
    slot: usize,
    mut field: Vec<u32>,
    judges: &Draws,
    count: usize,
) -> Result<Vec<u32>> {
    let (rows, mut panel) = (search.rows, FIRST_JUDGES);
    while field.len() > count {
        let mut costs = memory::collect(field.iter().map(|&row| (0.0, row)))?;
        let size = Tile::rows(rows.metric).max(64);
        for (part, costs) in field.chunks(size).zip(costs.chunks_mut(size)) {
            let mut sums = vec![0.0; part.len()];
            let mut weights = judges.sample(panel).map(|judge| judge.1);
            Chosen::among(rows, part)?.visit(
                rows.table,
                judges.rows(panel),
                rows.runtime,
                #[inline(always)]
                |row, distances| {
                    let (weight, nearest) = (weights.next().unwrap_or(0.0), search.nearest[row]);
                    let otherwise =
                        nearest.distances[usize::from(nearest.slots[0] as usize == slot)];
                    for (sum, &distance) in sums.iter_mut().zip(&*distances) {
                        *sum += weight * if distance < otherwise { distance } else { otherwise };
                    }
                },
            )?;
            costs.iter_mut().zip(sums).for_each(|(cost, sum)| cost.0 = sum);
        }
        let kept = (field.len() / NARROWING).max(count);
        costs.select_nth_unstable_by(kept, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        field.clear();
        field.extend(costs[..kept].iter().map(|cost| cost.1));
        panel = (panel * NARROWING).min(MOST_JUDGES);
    }
    Ok(field)
}

/// Rows drawn by their part of the cost, which may deserve a medoid of their own.
pub fn costly(search: &Search, count: usize, random: &mut Random) -> Result<Vec<u32>> {
    let Rows { weights, .. } = search.rows;
    let costs =
        search.nearest.iter().zip(weights).map(|(nearest, weight)| weight * nearest.distances[0]);
    memory::collect(Draws::new((0..).zip(costs), count, random)?.rows(count))
}
