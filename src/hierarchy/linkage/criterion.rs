//! The distance of two clusters, from the *total* over their pairs of rows: a sum, or a maximum.
//!
//! All three are reducible: once two nearest clusters merge, no third is nearer to the union than
//! it was to one of the two. So a lower bound, once known, outlives the merges of others.

#[derive(Clone, Copy, Debug)]
pub enum Criterion {
    /// Its distances are the squares of SciPy's.
    Ward,
    Average,
    Complete,
}

/// What the distance needs to know of one cluster.
#[derive(Clone, Copy, Debug)]
pub struct Mass {
    pub rows: f64,
    /// The sum over its own pairs, divided by its rows: Ward's sum of squares.
    pub scatter: f64,
}

impl Mass {
    pub fn of_copies(rows: usize, apart: f64) -> Self {
        Self { rows: rows as f64, scatter: apart * (rows - 1) as f64 / 2.0 }
    }

    /// Of the union of two clusters at Ward's `distance`.
    pub fn with(self, other: Self, distance: f64) -> Self {
        Self {
            rows: self.rows + other.rows,
            scatter: self.scatter + other.scatter + distance / 2.0,
        }
    }
}

impl Criterion {
    /// Takes `times` pairs at the distance `part` into a total.
    #[inline(always)]
    pub fn add(self, total: f64, part: f64, times: f64) -> f64 {
        match self {
            Self::Ward | Self::Average => total + part * times,
            Self::Complete => greater(total, part),
        }
    }

    #[inline(always)]
    pub fn distance(self, total: f64, a: Mass, b: Mass) -> f64 {
        match self {
            Self::Ward => greater(2.0 * (total - explained(a, b)) / (a.rows + b.rows), 0.0),
            Self::Average => total / (a.rows * b.rows),
            Self::Complete => total,
        }
    }

    /// The inverse of [`Self::distance`].
    pub fn total(self, distance: f64, a: Mass, b: Mass) -> f64 {
        match self {
            Self::Ward => distance * (a.rows + b.rows) / 2.0 + explained(a, b),
            Self::Average => distance * (a.rows * b.rows),
            Self::Complete => distance,
        }
    }

    /// Lance and Williams' update: how far the union of two clusters, `between` apart, is from a
    /// third with `third` rows, given each one's rows and distance from it. It is least for one row.
    #[inline(always)]
    pub fn after_merge(self, [(a, x), (b, y)]: [(f64, f64); 2], between: f64, third: f64) -> f64 {
        match self {
            Self::Ward => ((a + third) * x + (b + third) * y - third * between) / (a + b + third),
            Self::Average => (a * x + b * y) / (a + b),
            Self::Complete => greater(x, y),
        }
    }

    /// The height in the dendrogram of a merge at this distance.
    pub fn height(self, distance: f64) -> f64 {
        match self {
            Self::Ward => distance.sqrt(),
            Self::Average | Self::Complete => distance,
        }
    }
}

/// The total that two clusters would have if their centres coincided.
#[inline(always)]
fn explained(a: Mass, b: Mass) -> f64 {
    b.rows * a.scatter + a.rows * b.scatter
}

/// One instruction, where `f64::max` takes three to look after NaN.
#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
