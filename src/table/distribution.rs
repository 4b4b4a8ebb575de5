//! The observed values of one column, in order, with their frequencies.

use super::Kind;
use crate::{Result, memory};

/// Distinct values in ascending order, each with the number of cells at or below it.
#[derive(Debug, Default)]
pub(crate) struct Distribution {
    values: Vec<f64>,
    at_or_below: Vec<f64>,
}

/// An integer that sorts as the float does, and sorts faster. Both zeros get one.
pub(crate) fn sort_key(value: f64) -> i64 {
    flip_if_negative((value + 0.0).to_bits() as i64)
}

fn value_of(key: i64) -> f64 {
    f64::from_bits(flip_if_negative(key) as u64)
}

fn flip_if_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

/// The sum of `term` over all pairs of next neighbours in two lists, in eight running sums.
fn sum_over_steps(a: &[f64], b: &[f64], term: impl Fn([f64; 2], [f64; 2]) -> f64) -> f64 {
    let mut sums = [0.0; 8];
    let steps = a.len().saturating_sub(1);
    let mut add = |a: &[f64], b: &[f64]| {
        for (lane, sum) in sums.iter_mut().enumerate().take(a.len() - 1) {
            *sum += term([a[lane], a[lane + 1]], [b[lane], b[lane + 1]]);
        }
    };
    let whole = steps / 8 * 8;
    (0..whole).step_by(8).for_each(|first| add(&a[first..][..9], &b[first..][..9]));
    if whole < steps {
        add(&a[whole..], &b[whole..]);
    }
    sums.iter().sum()
}

impl Distribution {
    pub fn of(cells: &[f64], kind: Kind) -> Result<Self> {
        let holds_codes = match kind {
            Kind::Numeric => false,
            Kind::Ordinal | Kind::Nominal | Kind::Asymmetric => true,
        };
        if holds_codes && let Some(tallied) = Self::of_small_codes(cells)? {
            return Ok(tallied);
        }
        let mut keys: Vec<i64> = memory::collect(cells.iter().map(|&cell| sort_key(cell)))?;
        if cells.iter().fold(false, |any, cell| any | cell.is_nan()) {
            keys.retain(|&key| !value_of(key).is_nan());
        }
        keys.sort_unstable();
        // Runs of equal keys are folded in place, without a branch to mispredict.
        let (mut at_or_below, mut last) = (memory::zeroed(keys.len())?, 0);
        for rank in 0..keys.len() {
            let key = keys[rank];
            last += usize::from(key != keys[last]);
            (keys[last], at_or_below[last]) = (key, f64::from(rank as i32 + 1));
        }
        keys.truncate(last + 1);
        at_or_below.truncate(last + 1);
        Ok(Self { values: keys.into_iter().map(value_of).collect(), at_or_below })
    }

    /// Each cell stands for as many rows as its count says.
    pub fn of_counted(cells: &[f64], counts: &[f64]) -> Result<Self> {
        let mut pairs = memory::collect(cells.iter().copied().zip(counts.iter().copied()))?;
        pairs.retain(|(cell, count)| !cell.is_nan() && *count > 0.0);
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        Self::of_sorted(pairs.into_iter())
    }

    fn of_small_codes(cells: &[f64]) -> Result<Option<Self>> {
        let mut counts = Vec::<u32>::new();
        for &cell in cells.iter().filter(|cell| !cell.is_nan()) {
            let code = cell as u32 as usize;
            if code as f64 != cell || code > cells.len() {
                return Ok(None);
            }
            if code >= counts.len() {
                let more = code + 1 - counts.len();
                memory::reserve(&mut counts, more)?;
                counts.resize(code + 1, 0);
            }
            counts[code] += 1;
        }
        let seen = (0..).zip(counts).filter(|(_, count)| *count > 0);
        Self::of_sorted(seen.map(|(code, count): (u32, u32)| (code.into(), count.into()))).map(Some)
    }

    fn of_sorted(pairs: impl Iterator<Item = (f64, f64)>) -> Result<Self> {
        let most = pairs.size_hint().1.unwrap_or(0);
        let (mut values, mut at_or_below) =
            (memory::with_capacity(most)?, memory::with_capacity(most)?);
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
        Ok(Self { values, at_or_below })
    }

    pub fn winsorised(&self, low: f64, high: f64) -> Result<Self> {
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

    /// The position of the first distinct value that is not below `value`, if none before
    /// `start` is. A run of rising look-ups mostly ends near its start.
    pub fn position_from(&self, start: usize, value: f64) -> usize {
        let near = &self.values[start..self.values.len().min(start + 32)];
        match near.last() {
            // A search of the whole list takes its first steps in the cache.
            Some(&last) if last < value => self.values.partition_point(|&other| other < value),
            _ => start + near.iter().filter(|&&other| other < value).count(),
        }
    }

    /// The number of cells before the distinct value at `position`.
    pub fn before(&self, position: usize) -> f64 {
        position.checked_sub(1).map_or(0.0, |last| self.at_or_below[last])
    }

    /// The number of cells that equal `value`, given its position.
    pub fn count_at(&self, position: usize, value: f64) -> f64 {
        match self.values.get(position) == Some(&value) {
            true => self.at_or_below[position] - self.before(position),
            false => 0.0,
        }
    }

    pub fn count_of(&self, value: f64) -> f64 {
        self.count_at(self.position_from(0, value), value)
    }

    pub fn share_of(&self, value: f64) -> f64 {
        self.count_of(value) / self.observed().max(1.0)
    }

    /// The cells as counts at rising `points` that enclose them. A cell between two points is
    /// shared out so that the mean stays.
    pub fn counts_at(&self, points: &[f64]) -> Result<Vec<f64>> {
        let (mut counts, mut start) = (memory::zeroed(points.len())?, 0);
        for (next, &point) in points.iter().enumerate() {
            let end = self.position_from(start, point);
            counts[next] = self.count_at(end, point);
            if start < end && next > 0 {
                let (last, cells) = (points[next - 1], self.before(end) - self.before(start));
                let rise =
                    |i: usize| (self.values[i] - last) * (self.before(i + 1) - self.before(i));
                let upper = ((start..end).map(rise).sum::<f64>() / (point - last)).min(cells);
                counts[next] += upper;
                counts[next - 1] += cells - upper;
            }
            start = end + usize::from(self.values.get(end) == Some(&point));
        }
        Ok(counts)
    }

    /// The chance that two cells, drawn with replacement, differ.
    pub fn diversity(&self) -> f64 {
        self.mean_over_pairs(|_, [below, through]| below * (through - below))
    }

    /// The mean difference over all n² ordered pairs, in the column's units.
    pub fn spread(&self, kind: Kind) -> f64 {
        let total = self.observed();
        match kind.is_ordered() {
            true => self.mean_over_pairs(|[low, high], [below, _]| {
                (high - low) * (below * (total - below))
            }),
            false => self.diversity(),
        }
    }

    /// `term` takes two successive values with their running counts, and gives that step's sum
    /// over unordered pairs of cells.
    fn mean_over_pairs(&self, term: impl Fn([f64; 2], [f64; 2]) -> f64) -> f64 {
        2.0 * sum_over_steps(&self.values, &self.at_or_below, term)
            / self.observed().max(1.0).powi(2)
    }
}
