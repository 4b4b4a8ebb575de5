use mixdist::Runtime;
use mixdist::cluster::{EXHAUSTIVE_ROWS, MedoidOptions, MedoidSeeding, Medoids, k_medoids};
use ndarray::{Array2, Axis};
use proptest::prelude::*;
use rand::RngExt;

use crate::support::*;

/// A row is at 0 from itself, and at 1 from one with which it has nothing in common.
fn cost(distances: &Array2<f64>, weights: &[f64], medoids: &[u32]) -> f64 {
    let distance = |row: usize, medoid: usize| match distances[[row, medoid]] {
        _ if row == medoid => 0.0,
        distance if distance.is_nan() => 1.0,
        distance => distance,
    };
    let least = |row| medoids.iter().map(|&m| distance(row, m as usize)).fold(f64::NAN, f64::min);
    weights.iter().enumerate().map(|(row, weight)| weight * least(row)).sum()
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn no_single_swap_lowers_the_cost(case in cases(170, true), clusters in 1..7_usize) {
        let cells = case.fitted_rows();
        let metric = case.metric(&cells);
        let mut random = random(case.seed);
        let given: Vec<f64> = (0..case.rows).map(|_| f64::from(random.random_range(0..4))).collect();
        let observed = |row: usize| {
            let mut counted = metric.columns().iter().zip(cells.column(row));
            counted.any(|(column, cell)| column.weight > 0.0 && !cell.is_nan())
        };
        let weights: Vec<f64> =
            (0..case.rows).map(|row| given[row] * f64::from(observed(row))).collect();
        let usable: Vec<u32> =
            (0..case.rows as u32).filter(|&row| weights[row as usize] > 0.0).collect();
        let seeding = match case.seed % 3 {
            0 => MedoidSeeding::KMeansPlusPlus,
            1 => MedoidSeeding::Random,
            _ => MedoidSeeding::Given(usable.iter().copied().take(clusters).collect()),
        };
        let options = MedoidOptions { restarts: 2, seeding, ..MedoidOptions::new(clusters) };
        let runtime = Runtime::new(2);
        let found = k_medoids(&metric, table(&cells), Some(&given), &options, &runtime);
        prop_assert_eq!(found.is_ok(), usable.len() >= clusters);
        let Ok(found) = found else { return Ok(()) };

        let distances = matrix(&metric, &cells, &cells);
        prop_assert!(close(found.cost, cost(&distances, &weights, &found.medoids), 1e-12));
        for (slot, medoid) in found.medoids.iter().enumerate() {
            prop_assert!(usable.contains(medoid) && !found.medoids[..slot].contains(medoid));
            for &row in &usable {
                let mut swapped = found.medoids.clone();
                swapped[slot] = row;
                prop_assert!(cost(&distances, &weights, &swapped) >= found.cost * (1.0 - 1e-11));
            }
        }
        let rows: Vec<usize> = found.medoids.iter().map(|&row| row as usize).collect();
        let centres = cells.select(Axis(1), &rows).as_standard_layout().into_owned();
        let model = Medoids::new(&metric, table(&centres)).unwrap();
        let to_medoids = model.transform(table(&cells), &runtime).unwrap();
        for (row, &label) in found.labels.iter().enumerate() {
            prop_assert_eq!(label >= 0, observed(row));
            let nearest = |own: f64| to_medoids.row(row).iter().all(|&other| own <= other);
            prop_assert!(label < 0 || nearest(to_medoids[[row, label as usize]]));
        }
    }
}

#[test]
fn one_seed_gives_one_result_on_any_thread_count() {
    let (cells, metric) = uniform(3 * EXHAUSTIVE_ROWS, 4, &[3, 6]);
    let options = MedoidOptions { restarts: 2, ..MedoidOptions::new(9) };
    let [one, three] = [1, 3].map(|threads| {
        let runtime = Runtime::new(threads);
        let found = k_medoids(&metric, table(&cells), None, &options, &runtime).unwrap();
        (found.medoids, found.labels, found.cost)
    });
    assert!(one == three);
}
