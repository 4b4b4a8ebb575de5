//! Starting medoids.

use rand::RngExt;

use super::rows::Rows;
use crate::random::{Random, pick};
use crate::{Result, memory};

/// Draws each medoid by its weight times its distance from those before it, as k-means++ does.
pub fn spread_out(rows: Rows, count: usize, random: &mut Random) -> Result<Vec<u32>> {
    let mut medoids = memory::with_capacity(count)?;
    let mut least = memory::filled(1.0, rows.len())?;
    let mut taken = memory::zeroed::<bool>(rows.len())?;
    let mut distances = memory::zeroed(rows.len())?;
    while medoids.len() < count {
        rows.runtime.check()?;
        let sizes = least.iter().zip(rows.weights).map(|(least, weight)| least * weight);
        let mut left = random.random::<f64>() * sizes.clone().sum::<f64>();
        let drawn = pick(sizes, &mut left) as u32;
        // Once all rows lie on medoids, the rest can only be copies.
        let mut offers = std::iter::once(drawn).chain(rows.counted());
        let medoid = offers.find(|&row| !taken[row as usize]).unwrap_or(drawn);
        medoids.push(medoid);
        taken[medoid as usize] = true;
        rows.distances(medoid, 0..rows.len(), &mut distances)?;
        least
            .iter_mut()
            .zip(&distances)
            .for_each(|(least, distance)| *least = distance.min(*least));
    }
    Ok(medoids)
}
