//! Learning how to vote, by leave-one-out: each row of a sample is predicted by the other rows.
//!
//! A neighbour's *agreement* with a row is 1 if it has the row's class and else 0, or for numbers
//! how far its target lies above the row's. A vote's *outcome* is its weighted mean agreement.

mod bandwidth;
mod sample;
mod weights;

pub(super) use bandwidth::{Voice, best_sharpness};
pub(super) use sample::shuffled_rows;
pub use weights::learn_weights;

/// Keeps one surprising row from outweighing many others.
const LEAST_PROBABILITY: f64 = 0.02;

/// What is predicted of a row in one output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A level code.
    Class,
    /// A finite number.
    Number,
}

impl Goal {
    fn agreement(self, own: f64, neighbor: f64) -> f64 {
        match self {
            Goal::Class => f64::from(own == neighbor),
            Goal::Number => neighbor - own,
        }
    }

    /// The mean log loss, or half the logarithm of the mean squared error.
    fn loss(self, outcomes: impl ExactSizeIterator<Item = f64>) -> f64 {
        let rows = outcomes.len() as f64;
        match self {
            Goal::Class => {
                -outcomes.map(|share| (LEAST_PROBABILITY + share).ln()).sum::<f64>() / rows
            }
            Goal::Number => (outcomes.map(|error| error * error).sum::<f64>() / rows).ln() / 2.0,
        }
    }

    /// How firmly the weights are held to their start, in rows. A class says less than a number.
    fn penalty(self) -> f64 {
        match self {
            Goal::Class => 8.0,
            Goal::Number => 2.0,
        }
    }

    /// The derivative of the loss by one outcome, but for a factor that all rows share.
    #[inline(always)]
    fn slope(self, outcome: f32) -> f32 {
        match self {
            Goal::Class => -(LEAST_PROBABILITY as f32 + outcome).recip(),
            Goal::Number => outcome,
        }
    }

    /// One row's part in the sum by which the slopes are divided.
    #[inline(always)]
    fn scale(self, outcome: f32) -> f32 {
        match self {
            Goal::Class => 1.0,
            Goal::Number => outcome * outcome,
        }
    }
}
