//! The median and the mode of several weighted, ascending lists, without joining them.

use super::ties::Tie;
use crate::{Kind, Result, memory};

/// The values that one searched row stands for.
#[derive(Clone, Copy)]
pub(super) struct Ballot<'a> {
    /// Ascending.
    pub values: &'a [f64],
    /// One of the values that does not count; NaN if all do.
    pub withheld: f64,
    pub distance: f64,
    /// What each value counts. It follows from the distance.
    pub weight: f64,
}

impl<'a> Ballot<'a> {
    pub fn uniform(tie: &Tie, values: &'a [f64]) -> Self {
        Self { values, withheld: f64::NAN, distance: tie.distance, weight: 1.0 }
    }
}

/// The votes for one level.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub level: f64,
    pub weight: f64,
    /// The distance of its nearest vote.
    pub nearest: f64,
}

/// The runs of equal values in an ascending list, each with its length.
fn runs(mut values: &[f64]) -> impl Iterator<Item = (f64, usize)> {
    std::iter::from_fn(move || {
        let first = *values.first()?;
        let run = values.split_off(..values.partition_point(|&value| value <= first).max(1))?;
        Some((first, run.len()))
    })
}

/// The sum of weight times count, with the counts of one weight added first, so that their order
/// changes no bit.
fn weighed<T>(items: &[T], part: impl Fn(&T) -> (f64, usize)) -> f64 {
    let tiers = items.chunk_by(|a, b| part(a).0 == part(b).0);
    let count = |tier: &[T]| tier.iter().map(|item| part(item).1).sum::<usize>() as f64;
    tiers.map(|tier| part(&tier[0]).0 * count(tier)).sum()
}

/// By rising level, from ballots by rising distance.
pub(super) fn count(ballots: &[Ballot]) -> Result<Vec<Count>> {
    let mut votes = memory::with_capacity(ballots.len())?;
    for (place, ballot) in ballots.iter().enumerate() {
        for (level, size) in runs(ballot.values) {
            if let size @ 1.. = size - usize::from(level == ballot.withheld) {
                memory::reserve(&mut votes, 1)?;
                votes.push(((level as u64) << 32 | place as u64, size));
            }
        }
    }
    votes.sort_unstable_by_key(|vote| vote.0);
    let ballot = |vote: &(u64, usize)| &ballots[vote.0 as u32 as usize];
    memory::collect(votes.chunk_by(|a, b| a.0 >> 32 == b.0 >> 32).map(|own| Count {
        level: (own[0].0 >> 32) as f64,
        weight: weighed(own, |vote| (ballot(vote).weight, vote.1)),
        nearest: ballot(&own[0]).distance,
    }))
}

/// Among levels with equal votes the nearest wins, and then the first. NaN without any. Numbers
/// within a share `margin` of each other are equal.
pub(super) fn mode(counts: &[Count], margin: f64) -> f64 {
    let most = counts.iter().map(|count| count.weight).fold(0.0, f64::max);
    let mut tied = counts.iter().filter(|count| count.weight >= most * (1.0 - margin));
    let nearest = tied.clone().map(|count| count.nearest).fold(f64::INFINITY, f64::min);
    tied.find(|count| count.nearest <= nearest + margin).map_or(f64::NAN, |count| count.level)
}

/// The weighted median of numbers, the lower one of ordinals, or the mode. NaN without ballots.
pub(super) fn consensus(ballots: &[Ballot], kind: Kind, margin: f64) -> Result<f64> {
    let lists = || memory::collect(ballots.iter().map(|ballot| (ballot.weight, ballot.values)));
    let half = weighed(ballots, |ballot| (ballot.weight, ballot.values.len())) / 2.0;
    // Rounding must not decide on which side of an even split the median lies.
    let (short, long) = (half * (1.0 - 1e-11), half * (1.0 + 1e-11));
    Ok(match kind {
        Kind::Numeric => {
            let (below, above) = (at_weight(lists()?, short), at_weight(lists()?, long));
            below + (above - below) * 0.5
        }
        Kind::Ordinal => at_weight(lists()?, short),
        Kind::Nominal | Kind::Asymmetric => mode(&count(ballots)?, margin),
    })
}

/// The value at which the running weight passes `left`, by Hoare's selection. No list is empty.
fn at_weight(mut lists: Vec<(f64, &[f64])>, mut left: f64) -> f64 {
    let mut pivot = f64::NAN;
    while let Some(&(_, middle)) = lists.get(lists.len() / 2) {
        pivot = middle[middle.len() / 2];
        let below = |list: &[f64]| list.partition_point(|&value| value < pivot);
        let through = |list: &[f64]| list.partition_point(|&value| value <= pivot);
        let passed = weighed(&lists, |list| (list.0, through(list.1)));
        if passed <= left {
            lists.iter_mut().for_each(|list| list.1 = &list.1[through(list.1)..]);
            left -= passed;
        } else if weighed(&lists, |list| (list.0, below(list.1))) > left {
            lists.iter_mut().for_each(|list| list.1 = &list.1[..below(list.1)]);
        } else {
            break;
        }
        lists.retain(|list| !list.1.is_empty());
    }
    pivot
}
