use mixdist::neighbors::{BallTree, Index, Neighbors, Queries, Ragged, Stage, Work};
use mixdist::{Kind, Metric, Missing, Runtime, Weighting};
use ndarray::{Array2, ArrayView1, Axis, s};
use proptest::prelude::*;
use rand::RngExt;

use crate::support::*;

type Ranking = Vec<(f64, i64)>;

/// A stable sort of the wanted finite distances.
fn ranked(distances: ArrayView1<f64>, wanted: impl Fn(usize) -> bool) -> Ranking {
    let pairs = distances.iter().copied().zip(0..);
    let mut pairs: Ranking =
        pairs.filter(|&(d, row)| d.is_finite() && wanted(row as usize)).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    pairs
}

fn assert_nearest(rankings: &[Ranking], Neighbors { distances, indices, .. }: Neighbors) {
    for ((query, place), &distance) in distances.indexed_iter() {
        let expected = rankings[query].get(place).unwrap_or(&(f64::INFINITY, -1));
        assert_eq!(&(distance, indices[[query, place]]), expected, "query {query}, place {place}");
    }
}

fn assert_within(rankings: &[Ranking], radius: f64, found: &Ragged) {
    assert_eq!(found.offsets.len(), rankings.len() + 1);
    for (ranking, &[start, end]) in rankings.iter().zip(found.offsets.array_windows()) {
        let hits = (start as usize..end as usize).map(|i| (found.distances[i], found.indices[i]));
        assert!(hits.eq(ranking.iter().copied().take_while(|hit| hit.0 <= radius)));
    }
}

/// A radius that is exactly some distance, to test the bound.
fn some_distance(rankings: &[Ranking], place: usize) -> f64 {
    rankings.iter().find_map(|ranking| ranking.get(place)).map_or(0.1, |hit| hit.0)
}

fn check_all_strategies(index: Index, queries: Queries, k: usize, rankings: &[Ranking]) {
    index.build(&Runtime::new(3)).unwrap();
    let radius = some_distance(rankings, k.min(5));
    for runtime in runtimes() {
        for stage in Stage::ALL {
            let index = index.clone().starting_at(stage);
            assert_nearest(rankings, index.nearest(queries, k, &runtime).unwrap());
            assert_within(rankings, radius, &index.within(queries, radius, &runtime).unwrap());
        }
    }
}

fn ks() -> impl Strategy<Value = usize> {
    prop::sample::select(vec![1, 3, 10, 49, 200])
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn every_stage_is_a_stable_sort_of_the_matrix(
        case in cases(4000, true),
        k in ks(),
        gated in 0..10_usize,
        caliper in prop::sample::select(vec![0.0, 0.1, 1.0, 30.0]),
    ) {
        let (cells, queries) = (case.fitted_rows(), case.new_rows(24));
        let metric = case.metric(&cells);
        let eligible: Vec<bool> = (0..case.rows).map(|row| row % 7 != 3).collect();
        let gate = |source: &Source| (gated, if source.kind.is_ordered() { caliper } else { 0.0 });
        let gates = Vec::from_iter(case.sources.get(gated).map(gate));
        // A caliper includes its edge up to rounding.
        let matches = |query: usize, row: usize| {
            gates.iter().all(|&(c, most)| (queries[[c, query]] - cells[[c, row]]).abs() <= most * (1.0 + 1e-12))
        };
        let all = matrix(&metric, &queries, &cells);
        let rankings: Vec<_> = (all.outer_iter().enumerate())
            .map(|(query, line)| ranked(line, |row| eligible[row] && matches(query, row)))
            .collect();
        let metric = metric.matching(&gates).unwrap();
        let index = Index::among(&metric, table(&cells), Some(&eligible)).unwrap();
        check_all_strategies(index, Queries::new(table(&queries)), k, &rankings);
    }
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn own_queries_leave_themselves_out_also_among_far_out_rows(
        case in cases(450, true),
        k in ks(),
    ) {
        let (metric, cells) = (case.metric(&case.fitted_rows()), case.new_rows(case.rows));
        let all = matrix(&metric, &cells, &cells);
        let rankings: Vec<_> = all
            .outer_iter()
            .enumerate()
            .map(|(query, line)| ranked(line, |row| row != query))
            .collect();
        check_all_strategies(
            Index::new(&metric, table(&cells)).unwrap(),
            Queries::own(table(&cells)),
            k,
            &rankings,
        );
    }

    #[test]
    fn columns_of_many_levels_and_filters_change_no_answer(
        case in cases(10, true),
        k in ks(),
        every in prop::sample::select(vec![1, 2, 9, 400]),
    ) {
        let (mut cells, metric) = uniform(1500, case.sources.len() % 3, &[250, 600, 2]);
        let mut draws = random(case.seed);
        cells.mapv_inplace(|cell| if draws.random_bool(0.02) { f64::NAN } else { cell });
        let metric = Metric::new(metric.columns().to_vec(), case.missing).unwrap();
        let marks: Vec<bool> = (0..1500).map(|row| row % every == 0).collect();
        let index = Index::new(&metric, table(&cells)).unwrap();
        index.build(&Runtime::new(1)).unwrap();
        let queries = cells.slice(ndarray::s![.., ..16]).as_standard_layout().into_owned();
        let all = matrix(&metric, &queries, &cells);
        let rankings: Vec<_> = all.outer_iter().map(|line| ranked(line, |row| marks[row])).collect();
        let index = if every == 1 { index } else { index.filtered(&marks).unwrap() };
        check_all_strategies(index, Queries::new(table(&queries)), k, &rankings);
    }

    #[test]
    fn wide_tables_are_searched_as_they_are_scanned(case in wide_cases(1500), k in ks()) {
        let cells = case.fitted_rows();
        let (metric, queries) = (case.metric(&cells), case.new_rows(8));
        let queries = ndarray::concatenate![Axis(1), queries, cells.slice(s![.., ..;97])];
        let queries = queries.as_standard_layout().into_owned();
        for metric in [metric.for_donors(), metric] {
            let all = matrix(&metric, &queries, &cells);
            let rankings: Vec<_> = all.outer_iter().map(|line| ranked(line, |_| true)).collect();
            let index = Index::new(&metric, table(&cells)).unwrap();
            check_all_strategies(index, Queries::new(table(&queries)), k, &rankings);
        }
    }

    #[test]
    fn the_ball_tree_is_a_stable_sort_of_euclidean_distances(
        rows in 1..5000_usize,
        dimensions in 1..9_usize,
        grid in prop::sample::select(vec![2, 9, 1 << 20]),
        k in ks(),
        seed: u64,
    ) {
        let mut random = random(seed);
        let mut draw = |rows| {
            Array2::from_shape_fn((dimensions, rows), |_| {
                1e3 + 0.1 * f64::from(random.random_range(0..grid))
            })
        };
        let (points, queries) = (draw(rows), draw(40));
        let all = Array2::from_shape_fn((40, rows), |(i, j)| {
            (&queries.column(i) - &points.column(j)).iter().fold(0.0, |sum, d| sum + d * d).sqrt()
        });
        let rankings: Vec<_> = all.outer_iter().map(|line| ranked(line, |_| true)).collect();
        let radius = some_distance(&rankings, 3);
        for runtime in runtimes() {
            let tree = BallTree::new(table(&points), &runtime).unwrap();
            assert_nearest(&rankings, tree.nearest(table(&queries), k, &runtime).unwrap());
            assert_within(
                &rankings,
                radius,
                &tree.within(table(&queries), radius, &runtime).unwrap(),
            );
        }
    }
}

/// Leaves and exact distances per query.
fn work_per_query(metric: &Metric, cells: &Array2<f64>) -> (usize, usize) {
    let index = Index::new(metric, table(cells)).unwrap();
    let work = index.nearest(Queries::own(table(cells)), 10, &Runtime::new(2)).unwrap().work;
    (work.leaves / cells.ncols(), work.distances / cells.ncols())
}

#[test]
fn the_tree_prunes_with_and_without_gaps() {
    let (mut cells, metric) = uniform(40_000, 3, &[3, 5]);
    let (leaves, distances) = work_per_query(&metric, &cells);
    assert!(leaves <= 10 && distances <= 14, "{leaves} leaves, {distances} distances");
    let mut random = random(1);
    cells.mapv_inplace(|cell| if random.random_bool(0.05) { f64::NAN } else { cell });
    let (leaves, distances) = work_per_query(&metric, &cells);
    assert!(leaves <= 120 && distances <= 40, "{leaves} leaves, {distances} distances");
}

#[test]
fn tied_and_identical_rows_cost_no_more_than_others() {
    let (cells, metric) = uniform(40_000, 0, &[4, 5]);
    let (leaves, distances) = work_per_query(&metric, &cells);
    assert!(leaves <= 1 && distances <= 2, "{leaves} leaves, {distances} distances");
    // An identifier puts all other rows of a group at one distance, with no two rows equal.
    let cells = Array2::from_shape_fn((2, 40_000), |(column, row)| {
        [row * 7919 % 40_000, row % 2][column] as f64
    });
    let metric = Metric::fit(
        table(&cells),
        &[Kind::Nominal; 2],
        &Weighting::Equal,
        Missing::Skip,
        &Runtime::new(1),
    )
    .unwrap();
    let (leaves, distances) = work_per_query(&metric, &cells);
    assert!(leaves <= 120 && distances <= 150, "{leaves} leaves, {distances} distances");
}

fn fitted(cells: &Array2<f64>, kind: Kind, missing: Missing) -> Metric {
    let kinds = vec![kind; cells.nrows()];
    Metric::fit(table(cells), &kinds, &Weighting::Equal, missing, &Runtime::new(1)).unwrap()
}

#[test]
fn a_wide_table_of_correlated_columns_is_pruned() {
    let (factors, mut random) = (uniform(16_000, 4, &[]).0, random(2));
    let mut cells = Array2::from_shape_fn((32, 16_000), |(column, row)| {
        factors[[column % 4, row]] + 0.1 * random.random::<f64>()
    });
    // The rows fill 500 leaves.
    let (leaves, distances) = work_per_query(&fitted(&cells, Kind::Numeric, Missing::Skip), &cells);
    assert!(leaves <= 50 && distances <= 14, "{leaves} leaves, {distances} distances");
    cells.mapv_inplace(|cell| if random.random_bool(0.02) { f64::NAN } else { cell });
    for missing in [Missing::Skip, Missing::Expected] {
        let (leaves, distances) = work_per_query(&fitted(&cells, Kind::Numeric, missing), &cells);
        assert!(leaves <= 140 && distances <= 18, "{leaves} leaves, {distances} distances");
    }
}

#[test]
fn baskets_are_pruned() {
    let mut random = random(3);
    let cells = Array2::from_shape_fn((20, 16_000), |_| f64::from(random.random_bool(0.1)));
    let metric = fitted(&cells, Kind::Asymmetric, Missing::Skip);
    let (leaves, distances) = work_per_query(&metric, &cells);
    assert!(leaves <= 40 && distances <= 150, "{leaves} leaves, {distances} distances");
}

#[test]
fn calipers_prune_a_table_that_nothing_else_does() {
    let (cells, metric) = uniform(16_000, 30, &[]);
    let (leaves, distances) = work_per_query(&metric.matching(&[(3, 0.01)]).unwrap(), &cells);
    assert!(leaves <= 30 && distances <= 14, "{leaves} leaves, {distances} distances");
}

#[test]
fn rows_too_close_for_sixteen_bits_are_still_pruned() {
    let (mut cells, _) = uniform(16_000, 2, &[]);
    cells.row_mut(0).iter_mut().step_by(2).for_each(|cell| *cell += 1e9);
    cells.row_mut(1).iter_mut().step_by(3).for_each(|cell| *cell += 1e9);
    let (leaves, distances) = work_per_query(&fitted(&cells, Kind::Numeric, Missing::Skip), &cells);
    assert!(leaves <= 20 && distances <= 150, "{leaves} leaves, {distances} distances");
}

#[test]
fn a_table_that_does_not_prune_is_screened_and_few_queries_are_scanned() {
    let (cells, metric) = uniform(16_000, 30, &[]);
    let work = |rows| {
        let (index, queries) =
            (Index::new(&metric, table(&cells)).unwrap(), uniform(rows, 30, &[]).0);
        index.nearest(Queries::new(table(&queries)), 10, &Runtime::new(2)).unwrap().work
    };
    assert!(matches!(work(300), Work { leaves: 1.., distances: ..5_000, .. }));
    assert_eq!(work(1), Work { nodes: 0, leaves: 0, distances: 16_000 });
}

#[test]
fn a_column_of_many_levels_costs_no_pass_over_its_levels() {
    let (cells, metric) = uniform(40_000, 2, &[8_000]);
    let (leaves, distances) = work_per_query(&metric, &cells);
    assert!(leaves <= 12 && distances <= 24, "{leaves} leaves, {distances} distances");
}
