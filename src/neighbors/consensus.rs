//! The median and the mode of several ascending lists, without joining them.

use super::ties::Tie;
use crate::{Kind, Result, memory};

/// The runs of equal values in an ascending list, each with its length.
pub(super) fn runs(mut values: &[f64]) -> impl Iterator<Item = (f64, usize)> {
    std::iter::from_fn(move || {
        let first = *values.first()?;
        let run = values.split_off(..values.partition_point(|&value| value <= first).max(1))?;
        Some((first, run.len()))
    })
}

/// The typical one of the values of some ties; NaN without any.
pub(super) fn consensus<'a>(
    ties: &[Tie],
    values_of: impl Fn(u32) -> &'a [f64],
    kind: Kind,
) -> Result<f64> {
    let lists = || memory::collect(ties.iter().map(|tie| values_of(tie.row)));
    let Some(last) = super::ties::rows_in(ties).checked_sub(1) else { return Ok(f64::NAN) };
    Ok(match kind {
        Kind::Numeric if last % 2 == 1 => {
            let (below, above) = (at_rank(lists()?, last / 2), at_rank(lists()?, last / 2 + 1));
            below + (above - below) * 0.5
        }
        Kind::Numeric | Kind::Ordinal => at_rank(lists()?, last / 2),
        Kind::Nominal | Kind::Asymmetric => mode(ties, values_of)?,
    })
}

/// Hoare's selection, on lists that are not empty.
fn at_rank(mut lists: Vec<&[f64]>, mut rank: usize) -> f64 {
    loop {
        let middle = lists[lists.len() / 2];
        let pivot = middle[middle.len() / 2];
        let below = |list: &[f64]| list.partition_point(|&value| value < pivot);
        let through = |list: &[f64]| list.partition_point(|&value| value <= pivot);
        if rank < lists.iter().map(|list| below(list)).sum() {
            lists.iter_mut().for_each(|list| *list = &list[..below(list)]);
        } else if let Some(rest) = rank.checked_sub(lists.iter().map(|list| through(list)).sum()) {
            lists.iter_mut().for_each(|list| *list = &list[through(list)..]);
            rank = rest;
        } else {
            return pivot;
        }
        lists.retain(|list| !list.is_empty());
    }
}

/// Among equally common levels the nearest wins, and then the first.
fn mode<'a>(ties: &[Tie], values_of: impl Fn(u32) -> &'a [f64]) -> Result<f64> {
    let votes = |tie: &Tie| {
        let distance = tie.distance;
        runs(values_of(tie.row)).map(move |(level, count)| (level, distance, count))
    };
    let mut votes = memory::collect(ties.iter().flat_map(votes))?;
    votes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let levels = votes.chunk_by(|a, b| a.0 == b.0);
    let totals =
        levels.map(|own| (own.iter().map(|vote| vote.2).sum::<usize>(), own[0].1, own[0].0));
    let best = totals.min_by(|a, b| b.0.cmp(&a.0).then(a.1.total_cmp(&b.1)));
    Ok(best.map_or(f64::NAN, |(_, _, level)| level))
}
