//! Drawing rows by their weights.

use rand::RngExt;

use crate::random::Random;
use crate::{Result, memory};

/// Rows in an order whose every beginning is a sample without replacement, with unbiased weights:
/// priority sampling (Duffield, Lund and Thorup 2007).
pub struct Draws {
    /// Priority, row and weight, by falling priority.
    ranked: Vec<(f64, u32, f64)>,
}

impl Draws {
    /// Serves samples of up to `most` of the rows that have a weight.
    pub fn new(
        rows: impl Iterator<Item = (u32, f64)>,
        most: usize,
        random: &mut Random,
    ) -> Result<Self> {
        let falling =
            |a: &(f64, u32, f64), b: &(f64, u32, f64)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        let room = 2 * (most + 1);
        let mut ranked = memory::with_capacity(room.min(rows.size_hint().1.unwrap_or(room)))?;
        let mut bar = 0.0;
        for (row, weight) in rows {
            let chance = 1.0 - random.random::<f64>();
            if weight > bar * chance {
                ranked.push((weight / chance, row, weight));
                if ranked.len() == room {
                    bar = ranked.select_nth_unstable_by(most, falling).1.0;
                    ranked.truncate(most + 1);
                }
            }
        }
        ranked.sort_unstable_by(falling);
        Ok(Self { ranked })
    }

    /// Up to `count` rows, each with the weight that it stands for.
    pub fn sample(&self, count: usize) -> impl Iterator<Item = (u32, f64)> {
        let bar = self.ranked.get(count).map_or(0.0, |next| next.0);
        self.ranked.iter().take(count).map(move |&(_, row, weight)| (row, weight.max(bar)))
    }

    pub fn rows(&self, count: usize) -> impl Iterator<Item = u32> {
        self.sample(count).map(|(row, _)| row)
    }
}
