//! What a search keeps of the rows that it meets.

/// Stands for "no row", and sorts after every real one.
pub const NO_ROW: u32 = u32::MAX;

/// A row and its distance, ordered by distance and then by row.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub distance: f64,
    pub row: u32,
}

impl Hit {
    /// Distances are not negative, so their bits sort as they do. NaN sorts after all.
    #[inline(always)]
    fn key(self) -> u128 {
        u128::from(self.distance.to_bits()) << 64 | u128::from(self.row)
    }

    #[inline(always)]
    pub fn precedes(self, other: Hit) -> bool {
        self.key() < other.key()
    }

    /// The limit that admits every finite distance up to `distance`, inclusive.
    fn limit(distance: f64) -> Self {
        Self { distance: distance.abs().min(f64::MAX), row: NO_ROW }
    }
}

/// Gathers one query's answer.
pub trait Collector {
    /// Whether meeting the nearest rows first saves work.
    fn tightens(&self) -> bool;

    /// Only hits that precede this one are wanted.
    fn limit(&self) -> Hit;

    /// Takes the hit if it is wanted.
    fn offer(&mut self, hit: Hit);

    /// The answer, nearest first.
    fn sorted(&mut self) -> &[Hit];
}

/// Up to this many hits are kept in order; more are piled up and cut back now and then.
const KEPT_IN_ORDER: usize = 48;

/// The k nearest rows.
pub struct Nearest {
    hits: Vec<Hit>,
    k: usize,
    limit: Hit,
    excluded: u32,
}

impl Nearest {
    pub fn new(k: usize) -> Self {
        Self {
            hits: Vec::with_capacity(k.min(KEPT_IN_ORDER)),
            k,
            limit: Hit::limit(f64::MAX),
            excluded: NO_ROW,
        }
    }

    /// Starts on a query that wants neither the row `excluded` nor anything beyond `ceiling`.
    pub fn restart(&mut self, excluded: u32, ceiling: f64) {
        self.hits.clear();
        self.limit = Hit::limit(ceiling);
        self.excluded = excluded;
    }

    #[inline(never)]
    fn cut_back(&mut self) {
        self.limit = *self.hits.select_nth_unstable_by_key(self.k - 1, |hit| hit.key()).1;
        self.hits.truncate(self.k);
    }
}

impl Collector for Nearest {
    #[inline(always)]
    fn tightens(&self) -> bool {
        self.k <= KEPT_IN_ORDER
    }

    #[inline(always)]
    fn limit(&self) -> Hit {
        self.limit
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        if !hit.precedes(self.limit) || hit.row == self.excluded {
            return;
        }
        if self.k > KEPT_IN_ORDER {
            self.hits.push(hit);
            if self.hits.len() == self.k || self.hits.len() == self.k + self.k / 2 {
                self.cut_back();
            }
            return;
        }
        if self.hits.len() < self.k {
            self.hits.push(hit);
        }
        let hits = &mut self.hits[..];
        let mut place = hits.len() - 1;
        while place > 0 && hit.precedes(hits[place - 1]) {
            hits[place] = hits[place - 1];
            place -= 1;
        }
        hits[place] = hit;
        if let Some(&last) = hits.get(self.k - 1) {
            self.limit = last;
        }
    }

    fn sorted(&mut self) -> &[Hit] {
        if self.k > KEPT_IN_ORDER {
            self.hits.sort_unstable_by_key(|hit| hit.key());
            self.hits.truncate(self.k);
        }
        &self.hits
    }
}

/// All rows within a radius, inclusive.
pub struct Within {
    hits: Vec<Hit>,
    limit: Hit,
    excluded: u32,
}

impl Within {
    pub fn new(excluded: u32, radius: f64) -> Self {
        Self { hits: Vec::new(), limit: Hit::limit(radius), excluded }
    }

    pub fn len(&self) -> usize {
        self.hits.len()
    }
}

impl Collector for Within {
    #[inline(always)]
    fn tightens(&self) -> bool {
        false
    }

    #[inline(always)]
    fn limit(&self) -> Hit {
        self.limit
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        if hit.precedes(self.limit) && hit.row != self.excluded {
            self.hits.push(hit);
        }
    }

    fn sorted(&mut self) -> &[Hit] {
        self.hits.sort_unstable_by_key(|hit| hit.key());
        &self.hits
    }
}
