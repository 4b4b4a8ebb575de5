//! Choosing rows by their values, so that their order in the table decides nothing.

use super::Goal;
use crate::table::{Distribution, hashed};
use crate::{Kind, Metric, Result, Table, memory};

/// Up to `count` of the `rows`, in an order that looks random. It follows neither the order of the
/// rows or columns, nor units, nor the names of levels, unless two are equally common.
pub fn shuffled_rows(
    metric: &Metric,
    table: Table,
    (targets, goals): (Table, &[Goal]),
    rows: &[u32],
    count: usize,
) -> Result<Vec<u32>> {
    let levels_of = |(column, fitted): (usize, &crate::Column)| match fitted.kind.is_ordered() {
        true => Ok(Vec::new()),
        false => frequencies(table.column(column)),
    };
    let levels = metric.columns().iter().enumerate().map(levels_of).collect::<Result<Vec<_>>>()?;
    let mut hashes = metric.fingerprints(table, |column, code| frequency(&levels[column], code))?;
    for (output, goal) in goals.iter().enumerate() {
        let values = targets.column(output);
        let classes = if *goal == Goal::Class { frequencies(values)? } else { Vec::new() };
        let scale = values.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
        for (hash, &value) in hashes.iter_mut().zip(values) {
            let key = match goal {
                Goal::Class => frequency(&classes, value),
                Goal::Number => f64::from((value / scale) as f32),
            };
            *hash = hashed(*hash, key);
        }
    }
    let mut keyed = memory::collect(rows.iter().map(|&row| (hashes[row as usize], row)))?;
    keyed.sort_unstable_by_key(|each| each.0);
    // Copies would stand together, and be chosen all or none. So each hashes its number too.
    for copies in keyed.chunk_by_mut(|a, b| a.0 == b.0).filter(|copies| copies.len() > 1) {
        for (hash, row) in &mut *copies {
            let own = (0..goals.len()).map(|output| targets.cell(*row as usize, output));
            let codes = metric.terms().iter().filter(|term| !term.rule.is_ordered());
            let codes = codes.map(|term| table.cell(*row as usize, term.column));
            *hash = codes.chain(own).fold(0, hashed);
        }
        copies.sort_unstable_by_key(|each| each.0);
        for (number, (hash, row)) in copies.iter_mut().enumerate() {
            *hash = hashed(hashes[*row as usize], number as f64);
        }
    }
    if keyed.len() > count {
        keyed.select_nth_unstable_by_key(count, |each| each.0);
        keyed.truncate(count);
    }
    keyed.sort_unstable_by_key(|each| each.0);
    memory::collect(keyed.into_iter().map(|(_, row)| row))
}

/// By level code, the number of cells that have it.
fn frequencies(codes: &[f64]) -> Result<Vec<f64>> {
    let distribution = Distribution::of(codes, Kind::Nominal)?;
    let count = distribution.values().last().map_or(0, |&last| last as u32 as usize + 1);
    let mut frequencies = memory::zeroed(count)?;
    distribution.counted().for_each(|(code, rows)| frequencies[code as u32 as usize] = rows);
    Ok(frequencies)
}

fn frequency(frequencies: &[f64], code: f64) -> f64 {
    if code.is_nan() { code } else { frequencies[code as u32 as usize] }
}
