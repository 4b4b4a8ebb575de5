//! The stages of a search, and every move between them.
//!
//! Each stage is slower than the one before, and copes with more. A query that a stage does not
//! suit leaves it early and starts afresh in a later one, with the limit that it has reached.

/// A method of search. All give the same answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// By 16-bit bounds, with the least keys met so far standing in for the limit. The rows with
    /// those keys are measured at the end, which shows whether that estimate was good.
    Rerank,
    /// By 16-bit bounds, measuring each row that passes them at once.
    Filter,
    /// By exact bounds, for ties and for rows that are too close to be told apart in 16 bits.
    Exact,
    /// Every distance, for a query that no bound helps.
    BruteForce,
}

/// Why a query leaves a stage.
#[derive(Clone, Copy)]
pub enum Outcome {
    Answered,
    /// It has no shortlist, or the shortlist gave too low a limit.
    NoEstimate,
    /// Many rows lie at its limit, as far as 16 bits can tell.
    Ties,
    OverBudget,
}

impl Outcome {
    pub fn next_stage(self) -> Option<Stage> {
        match self {
            Outcome::Answered => None,
            Outcome::NoEstimate => Some(Stage::Filter),
            Outcome::Ties => Some(Stage::Exact),
            Outcome::OverBudget => Some(Stage::BruteForce),
        }
    }
}

impl Stage {
    /// In the order in which they are tried.
    pub const ALL: [Self; 4] = [Self::Rerank, Self::Filter, Self::Exact, Self::BruteForce];

    /// How many of a tree's `rows` a query may measure in vain.
    pub(super) fn budget(self, rows: usize) -> usize {
        // A row measured on its own takes about as long as ten by brute force.
        if self == Self::BruteForce { usize::MAX } else { 128 + rows / 64 }
    }
}
