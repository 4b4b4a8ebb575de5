//! From many cheap starts to one good answer.
//!
//! Each start makes one pass of swaps on a small sample of its own. The best starts are refined on
//! a larger, common sample, and the winner on the whole table. The medoids of all starts serve as
//! candidates throughout, which lets a start take over what another did better.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::rows::{Rows, Sample, numbers};
use super::seeding::spread_out;
use super::swaps::Search;
use super::{MedoidOptions, MedoidSeeding, candidates};
use crate::cluster::draws::Draws;
use crate::random::{Random, stream};
use crate::{Result, memory};

/// Up to this many rows, every row is tried in the place of every medoid.
pub const EXHAUSTIVE_ROWS: usize = 5_000;
/// Of the progress figure: a third for the starts, a sixth for the play-off, half for the rest.
pub const STEPS: usize = 6 << 20;

/// The rows of a start's sample: at least so many, and so many per cluster.
const OWN_SAMPLE: (usize, usize) = (600, 12);
/// How many of those a start tries as medoids. It has only to find the clusters, not their middles.
const OWN_CANDIDATES: (usize, usize) = (256, 8);
/// The rows of the common sample.
const COMMON_SAMPLE: (usize, usize) = (EXHAUSTIVE_ROWS, 100);
/// The medoids of all finalists together. With many clusters, luck evens out and one is enough.
const FINALISTS_MEDOIDS: usize = 40;
const PLAY_OFF_ROUNDS: usize = 2;
/// The fewest candidates of each kind in a round. Fewer would leave vector lanes idle.
const CANDIDATES: usize = 64;
/// Refining ends once a round gains less than this share of the cost.
const WORTH_A_ROUND: f64 = 1e-3;

/// The best medoids that were found, and the passes that they took on the whole table.
pub fn search<'a>(rows: Rows<'a>, options: &MedoidOptions) -> Result<(Search<'a>, usize)> {
    let random = &mut stream(options.seed, options.restarts);
    let (medoids, rivals) = match &options.seeding {
        MedoidSeeding::Given(medoids) => (memory::collect(medoids.iter().copied())?, Vec::new()),
        MedoidSeeding::KMeansPlusPlus => {
            play_off(rows, starts(rows, options, spread_out)?, random)?
        }
        MedoidSeeding::Random => {
            // A sample's rows come in random order.
            let first = |_: Rows, count: usize, _: &mut Random| memory::collect(0..count as u32);
            play_off(rows, starts(rows, options, first)?, random)?
        }
    };
    let mut search = Search::new(rows, medoids)?;
    if rows.counted().count() <= EXHAUSTIVE_ROWS {
        let all = shuffled(rows.counted(), random)?;
        let passes = search.descend(&all, options.max_iterations)?;
        return Ok((search, passes));
    }
    // On the whole table, the rivals are too many to try them all in each round.
    let mut turns = rivals.chunks(2 * options.clusters.max(CANDIDATES)).cycle();
    let mut rounds = 1;
    while refine(&mut search, turns.next().unwrap_or_default(), random)?
        && rounds < options.max_iterations
    {
        rows.runtime.advance(STEPS / 2 / (rounds * (rounds + 1)));
        rounds += 1;
    }
    Ok((search, rounds))
}

/// The medoids of each start.
fn starts(
    rows: Rows,
    options: &MedoidOptions,
    seed: impl Fn(Rows, usize, &mut Random) -> Result<Vec<u32>> + Sync,
) -> Result<Vec<Vec<u32>>> {
    rows.runtime.map(0..options.restarts, |number| {
        let random = &mut stream(options.seed, number);
        let sample = Sample::new(rows, &draw(rows, OWN_SAMPLE, options.clusters, random)?)?;
        let sampled = sample.view(rows);
        let mut search = Search::new(sampled, seed(sampled, options.clusters, random)?)?;
        let tried = OWN_CANDIDATES.0.max(OWN_CANDIDATES.1 * options.clusters);
        search.descend(&memory::collect(sampled.counted().take(tried))?, 1)?;
        rows.runtime.advance(STEPS / 3 / options.restarts);
        sample.originals(&search.medoids)
    })
}

/// The winner's medoids, and those of all starts and finalists.
fn play_off(
    rows: Rows,
    mut starts: Vec<Vec<u32>>,
    random: &mut Random,
) -> Result<(Vec<u32>, Vec<u32>)> {
    let clusters = starts[0].len();
    let mut drawn = draw(rows, COMMON_SAMPLE, clusters, random)?;
    // A medoid that was not drawn comes along without a weight.
    memory::reserve(&mut drawn, starts.len() * clusters)?;
    drawn.extend(starts.iter().flatten().map(|&row| (row, 0.0)));
    drawn.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    drawn.dedup_by_key(|(row, _)| *row);
    let sample = Sample::new(rows, &drawn)?;
    let sampled = sample.view(rows);
    for medoid in starts.iter_mut().flatten() {
        *medoid = drawn.partition_point(|(row, _)| row < medoid) as u32;
    }
    let rivals = shuffled(starts.iter().flatten().copied(), random)?;

    let mut finalists = ranked(starts, |_, medoids| Search::new(sampled, medoids), rows)?;
    finalists.truncate((FINALISTS_MEDOIDS / clusters).max(1));
    let (seed, steps) = (random.random(), STEPS / 6 / finalists.len());
    let play = |number: usize, medoids: Vec<u32>| {
        let (mut search, random) = (Search::new(sampled, medoids)?, &mut stream(seed, number));
        for _ in 0..PLAY_OFF_ROUNDS {
            if !refine(&mut search, &rivals, random)? {
                break;
            }
        }
        rows.runtime.advance(steps);
        Ok(search)
    };
    let finalists = ranked(finalists, play, rows)?;
    let others = memory::collect(finalists[1..].iter().flatten().chain(&rivals).copied())?;
    Ok((sample.originals(&finalists[0])?, sample.originals(&others)?))
}

/// The medoids that `improve` makes of each of `entrants`, the cheapest first.
fn ranked<'a>(
    entrants: Vec<Vec<u32>>,
    improve: impl Fn(usize, Vec<u32>) -> Result<Search<'a>> + Sync,
    rows: Rows,
) -> Result<Vec<Vec<u32>>> {
    let mut results = rows.runtime.map(entrants.into_iter().enumerate(), |(number, medoids)| {
        improve(number, medoids).map(|search| (search.cost, search.medoids))
    })?;
    results.sort_by(|a, b| a.0.total_cmp(&b.0));
    memory::collect(results.into_iter().map(|(_, medoids)| medoids))
}

/// Tries the `rivals`, each cluster's central rows and some costly ones. Returns whether that
/// gained enough for another round.
fn refine(search: &mut Search, rivals: &[u32], random: &mut Random) -> Result<bool> {
    let before = search.cost;
    search.descend(rivals, 1)?;
    let per_cluster = (CANDIDATES / search.medoids.len()).max(3);
    let mut promising = candidates::central(search, per_cluster, random.random())?;
    memory::reserve(&mut promising, CANDIDATES)?;
    promising.extend(candidates::costly(search, CANDIDATES, random)?);
    search.descend(&promising, 1)?;
    Ok(search.cost < before * (1.0 - WORTH_A_ROUND))
}

fn draw(
    rows: Rows,
    (least, per_cluster): (usize, usize),
    clusters: usize,
    random: &mut Random,
) -> Result<Vec<(u32, f64)>> {
    let size = least.max(per_cluster * clusters);
    let weighted = numbers(0..rows.len()).zip(rows.weights.iter().copied());
    memory::collect(Draws::new(weighted, size, random)?.sample(size))
}

/// Each of `rows` once, in random order.
fn shuffled(rows: impl Iterator<Item = u32>, random: &mut Random) -> Result<Vec<u32>> {
    let mut rows = memory::collect(rows)?;
    rows.sort_unstable();
    rows.dedup();
    rows.shuffle(random);
    Ok(rows)
}
