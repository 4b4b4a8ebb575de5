//! The observed values of one column, in order, with their frequencies.

use super::Kind;

/// Distinct values in ascending order, each with the number of cells at or below it.
#[derive(Debug, Default)]
pub(crate) struct Distribution {
    values: Vec<f64>,
    at_or_below: Vec<f64>,
}

/// An integer that sorts as the float does, and sorts faster.
fn sort_key(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

impl Distribution {
    pub fn of(cells: &[f64], kind: Kind) -> Self {
        if kind != Kind::Numeric
            && let Some(tallied) = Self::of_small_codes(cells)
        {
            return tallied;
        }
        let observed = cells.iter().filter(|cell| !cell.is_nan());
        let mut keys = Vec::with_capacity(cells.len());
        keys.extend(observed.map(|cell| sort_key(cell.to_bits() as i64)));
        keys.sort_unstable();
        let value = |key| f64::from_bits(sort_key(key) as u64);
        Self::of_sorted(keys.into_iter().map(|key| (value(key), 1.0)))
    }

    /// Each cell stands for as many rows as its count says.
    pub fn of_counted(cells: &[f64], counts: &[f64]) -> Self {
        let mut pairs: Vec<_> = cells.iter().copied().zip(counts.iter().copied()).collect();
        pairs.retain(|(cell, count)| !cell.is_nan() && *count > 0.0);
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self::of_sorted(pairs.into_iter())
    }

    fn of_small_codes(cells: &[f64]) -> Option<Self> {
        let mut counts = Vec::<u32>::new();
        for &cell in cells.iter().filter(|cell| !cell.is_nan()) {
            let code = cell as u32 as usize;
            if code as f64 != cell || code > cells.len() {
                return None;
            }
            if code >= counts.len() {
                counts.resize(code + 1, 0);
            }
            counts[code] += 1;
        }
        let seen = (0..).zip(counts).filter(|(_, count)| *count > 0);
        Some(Self::of_sorted(seen.map(|(code, count): (u32, u32)| (code.into(), count.into()))))
    }

    fn of_sorted(pairs: impl Iterator<Item = (f64, f64)>) -> Self {
        let mut values = Vec::with_capacity(pairs.size_hint().0);
        let mut at_or_below = Vec::with_capacity(pairs.size_hint().0);
        let mut total = 0.0;
        for (value, count) in pairs {
            total += count;
            match at_or_below.last_mut() {
                Some(last) if values.last() == Some(&value) => *last = total,
                _ => {
                    values.push(value);
                    at_or_below.push(total);
                }
            }
        }
        Self { values, at_or_below }
    }

    pub fn winsorised(&self, low: f64, high: f64) -> Self {
        let clip = |(value, count): (f64, f64)| (value.max(low).min(high), count);
        Self::of_sorted(self.counted().map(clip))
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn counted(&self) -> impl Iterator<Item = (f64, f64)> {
        let ends = self.values.iter().zip(&self.at_or_below);
        ends.scan(0.0, |start, (&value, &end)| Some((value, end - std::mem::replace(start, end))))
    }

    pub fn observed(&self) -> f64 {
        self.at_or_below.last().copied().unwrap_or(0.0)
    }

    /// The value at a 0-based rank; NaN without values.
    pub fn at_rank(&self, rank: f64) -> f64 {
        let position = self.at_or_below.partition_point(|&end| end <= rank);
        let value = self.values.get(position).or(self.values.last());
        value.copied().unwrap_or(f64::NAN)
    }

    /// An observed value at the given share of the cells.
    pub fn lower_quantile(&self, share: f64) -> f64 {
        self.at_rank((share * (self.observed() - 1.0)).floor())
    }

    /// Interpolates between ranks, as NumPy does by default.
    pub fn quantile(&self, share: f64) -> f64 {
        let rank = share * (self.observed() - 1.0);
        let (below, above) = (self.at_rank(rank.floor()), self.at_rank(rank.ceil()));
        below + (above - below) * rank.fract()
    }

    pub fn mean(&self) -> f64 {
        let total = self.observed();
        let shares = self.counted().map(|(value, count)| value * (count / total));
        shares.reduce(|a, b| a + b).unwrap_or(f64::NAN)
    }

    /// The median of numbers, the lower median of ordinals, or the lowest most frequent level.
    pub fn typical(&self, kind: Kind) -> f64 {
        match kind {
            Kind::Numeric => self.quantile(0.5),
            Kind::Ordinal => self.lower_quantile(0.5),
            Kind::Nominal | Kind::Asymmetric => {
                let commoner = |a: (f64, f64), b: (f64, f64)| if b.1 > a.1 { b } else { a };
                self.counted().fold((f64::NAN, 0.0), commoner).0
            }
        }
    }

    pub fn share_of(&self, value: f64) -> f64 {
        let position = self.values.partition_point(|&other| other < value);
        if self.values.get(position) != Some(&value) {
            return 0.0;
        }
        let before = position.checked_sub(1).map_or(0.0, |i| self.at_or_below[i]);
        (self.at_or_below[position] - before) / self.observed()
    }

    /// The chance that two cells, drawn with replacement, differ.
    pub fn diversity(&self) -> f64 {
        let total = self.observed();
        let differing = self.counted().map(|(_, count)| count * (total - count));
        differing.fold(0.0, |a, b| a + b) / (total * total).max(f64::MIN_POSITIVE)
    }

    /// The mean difference over all n² ordered pairs, in the column's units.
    pub fn spread(&self, kind: Kind) -> f64 {
        if !kind.is_ordered() {
            return self.diversity();
        }
        let total = self.observed();
        let pairs = 2.0 / (total * total);
        let steps = self.values.windows(2).zip(&self.at_or_below);
        steps.fold(0.0, |sum, (step, below)| {
            sum + (step[1] - step[0]) * (below * (total - below) * pairs)
        })
    }
}
