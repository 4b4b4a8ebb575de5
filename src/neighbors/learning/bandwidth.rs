//! How fast a neighbour's vote should fade with its distance.

use super::Goal;
use crate::{Result, memory};

/// Sharpnesses from 1/2 on, in steps of √2.
const STEPS: usize = 28;
/// Losses that differ by less count as equal.
const TOLERANCE: f64 = 0.003;

/// One neighbour, or several that are alike, in the vote on one row.
#[derive(Clone, Copy)]
pub struct Voice {
    /// Beyond that of the row's nearest neighbour, in units of the expected distance.
    pub distance: f64,
    pub rows: f64,
    /// Their summed agreement with the row.
    pub agreement: f64,
}

/// The β for which weights of exp(−β · distance) have the least loss. `votes` has, for each output,
/// each row's voices.
pub fn best_sharpness(votes: &[Vec<Vec<Voice>>], goals: &[Goal]) -> Result<f64> {
    let mut losses = [0.0; STEPS];
    for (rows, goal) in votes.iter().zip(goals) {
        let rows = rows.iter().filter(|voices| !voices.is_empty());
        let outcomes = memory::collect(rows.map(|voices| outcomes(voices)))?;
        for (step, loss) in losses.iter_mut().enumerate() {
            // Without rows or without errors, an output has no say.
            let own = goal.loss(outcomes.iter().map(|each| each[step]));
            *loss += own.max(-300.0);
        }
    }
    // Of sharpnesses that do about as well, the least lets most neighbours have a say.
    let least = losses.into_iter().fold(f64::INFINITY, f64::min);
    let best = losses.iter().position(|&loss| loss <= least + TOLERANCE).unwrap_or_default();
    Ok(0.5 * 2_f64.powf(best as f64 / 2.0))
}

/// One vote's outcome at each sharpness. Doubling the sharpness squares the weights.
fn outcomes(voices: &[Voice]) -> [f64; STEPS] {
    let (mut sums, mut totals) = ([0.0; STEPS], [0.0; STEPS]);
    for voice in voices {
        let mut weights =
            [0.5, 0.5_f64.sqrt()].map(|sharpness| (-sharpness * voice.distance).exp());
        let pairs = sums.as_chunks_mut::<2>().0.iter_mut().zip(totals.as_chunks_mut::<2>().0);
        for (sums, totals) in pairs {
            if weights[0] < 1e-12 {
                break;
            }
            for side in 0..2 {
                sums[side] += weights[side] * voice.agreement;
                totals[side] += weights[side] * voice.rows;
                weights[side] *= weights[side];
            }
        }
    }
    std::array::from_fn(|step| sums[step] / totals[step])
}
