//! Matching with replacement: the nearest rows, with the last places drawn among ties.

use rand::RngExt;

use super::{Pair, Rules, Side};
use crate::neighbors::Queries;
use crate::neighbors::ties::{Tied, rows_in, tiers};
use crate::random::stream;
use crate::{Result, Runtime, memory};

pub fn pairs(left: &Side, right: &Side, rules: Rules, runtime: &Runtime) -> Result<Vec<Pair>> {
    let size = left.places() as f64 * size_of::<Pair>() as f64;
    memory::ensure(4.0 * size, "the pairs", "lower the ratio")?;
    let choose = |group: u32, tied: Tied<_>| {
        let mut ties = tied.found()?;
        ties.retain(|tie| tie.distance <= rules.caliper);
        ties.sort_unstable_by_key(|tie| (tie.distance.to_bits(), tie.row));
        let mut random = stream(rules.seed, group as usize);
        let (rows, mut wanted) = (left.members.of(group), left.partners);
        let mut pairs = memory::with_capacity(rows.len() * wanted.min(rows_in(&ties)))?;
        for tier in tiers(&ties) {
            let (count, distance) = (wanted.min(rows_in(tier)), tier[0].distance);
            wanted -= count;
            // From a random start, round and round, so that tied partners are used evenly.
            let partners = tier.iter().flat_map(|tie| right.members.of(tie.row));
            let skipped = random.random_range(0..rows_in(tier));
            let mut partners = partners.clone().skip(skipped).chain(partners.cycle());
            for &left in rows {
                pairs.extend(partners.by_ref().take(count).map(|&right| Pair {
                    left,
                    right,
                    distance,
                }));
            }
        }
        Ok(pairs)
    };
    let start = |_| right.dedup.tied(left.partners);
    let found = right.dedup.index().collect(Queries::new(left.table()), start, choose, runtime)?;
    memory::collect(found.into_iter().flatten())
}
