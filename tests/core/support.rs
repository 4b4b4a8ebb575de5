//! Random tables, and the runtimes to try them on.

use std::ops::Range;

use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting, simd_levels};
use ndarray::Array2;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1971),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Every SIMD level of this machine, on one thread and on three.
pub fn runtimes() -> Vec<Runtime<'static>> {
    let levels = simd_levels().into_iter();
    levels
        .flat_map(|(_, level)| [1, 3].map(|threads| Runtime::new(threads).with_level(level)))
        .collect()
}

pub fn table(cells: &Array2<f64>) -> Table<'_> {
    Table::new(cells.view()).unwrap()
}

/// How one column's cells are drawn.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub kind: Kind,
    /// Few distinct values make ties.
    distinct: u32,
    gaps: f64,
    weight: f64,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub sources: Vec<Source>,
    pub missing: Missing,
    pub by_share: bool,
    pub rows: usize,
    pub seed: u64,
}

pub fn cases(most_rows: usize, gaps: bool) -> impl Strategy<Value = Case> {
    cases_of(1..7, most_rows, gaps)
}

pub fn wide_cases(most_rows: usize) -> impl Strategy<Value = Case> {
    cases_of(10..40, most_rows, true)
}

fn cases_of(columns: Range<usize>, most_rows: usize, gaps: bool) -> impl Strategy<Value = Case> {
    use prop::sample::select;
    let kinds = select(vec![
        Kind::Numeric,
        Kind::Numeric,
        Kind::Ordinal,
        Kind::Nominal,
        Kind::Nominal,
        Kind::Asymmetric,
    ]);
    let source = (
        kinds,
        select(vec![1, 2, 5, 100, 1 << 20]),
        select(vec![0.0, 0.0, 0.05, 0.5]),
        select(vec![0.0, 1e-6, 0.3, 1.0, 1.0, 7.0]),
    );
    let missing = select(vec![Missing::Skip, Missing::Expected, Missing::Match]);
    (prop::collection::vec(source, columns), missing, 1..most_rows, any::<u64>(), any::<bool>())
        .prop_map(move |(sources, missing, rows, seed, complete)| {
            let source = |(kind, distinct, rate, weight)| Source {
                kind,
                distinct,
                gaps: if gaps && !complete { rate } else { 0.0 },
                weight,
            };
            let mut sources: Vec<_> = sources.into_iter().map(source).collect();
            sources[0].weight = 1.0;
            Case { sources, missing, by_share: seed % 2 == 0, rows, seed }
        })
}

impl Case {
    pub fn kinds(&self) -> Vec<Kind> {
        self.sources.iter().map(|source| source.kind).collect()
    }

    pub fn fitted_rows(&self) -> Array2<f64> {
        self.draw(self.rows, 0, false)
    }

    /// With unseen levels and numbers far out of range.
    pub fn new_rows(&self, rows: usize) -> Array2<f64> {
        self.draw(rows, 1, true)
    }

    fn draw(&self, rows: usize, stream: u64, strange: bool) -> Array2<f64> {
        let mut random = random(self.seed ^ stream);
        Array2::from_shape_fn((self.sources.len(), rows), |(column, _)| {
            let Source { kind, distinct, gaps, .. } = self.sources[column];
            let odd = strange && random.random_bool(0.1);
            let cell = match kind {
                Kind::Numeric if odd => {
                    random.random_range(-1.0..1.0) * 10_f64.powi(random.random_range(0..60))
                }
                Kind::Numeric => {
                    (f64::from(random.random_range(0..distinct)) * 0.1).powi(1 + column as i32 % 3)
                        - 3.0
                }
                Kind::Asymmetric => f64::from(random.random_bool(0.3)),
                Kind::Nominal if odd => f64::from(65_534 + random.random_range(0..4)),
                Kind::Ordinal if odd => f64::from(random.random_range(-4..12)) / 4.0,
                // One level dominates.
                Kind::Nominal if column % 3 == 2 && random.random_bool(0.7) => 1.0,
                _ => f64::from(random.random_range(0..distinct.min(300))),
            };
            if random.random_bool(gaps) { f64::NAN } else { cell }
        })
    }

    pub fn metric(&self, cells: &Array2<f64>) -> Metric {
        let weights = Weighting::Given(self.sources.iter().map(|source| source.weight).collect());
        let metric =
            Metric::fit(table(cells), &self.kinds(), &weights, self.missing, &Runtime::new(1))
                .unwrap();
        if self.by_share { metric.by_share() } else { metric }
    }
}

/// The scalar definition, pair by pair.
pub fn matrix(metric: &Metric, queries: &Array2<f64>, reference: &Array2<f64>) -> Array2<f64> {
    let shape = (queries.ncols(), reference.ncols());
    Array2::from_shape_fn(shape, |(i, j)| {
        metric.between(table(queries), i, table(reference), j).unwrap()
    })
}

pub fn close(a: f64, b: f64, tolerance: f64) -> bool {
    (a.is_nan() && b.is_nan()) || (a - b).abs() <= tolerance * a.abs().max(1.0)
}

/// Uniform numbers, then uniform level codes.
pub fn uniform(rows: usize, numeric: usize, levels: &[u32]) -> (Array2<f64>, Metric) {
    let mut random = random(7);
    let cells = Array2::from_shape_fn((numeric + levels.len(), rows), |(column, _)| {
        match column.checked_sub(numeric) {
            Some(nominal) => f64::from(random.random_range(0..levels[nominal])),
            None => random.random(),
        }
    });
    let kinds = [vec![Kind::Numeric; numeric], vec![Kind::Nominal; levels.len()]].concat();
    let metric =
        Metric::fit(table(&cells), &kinds, &Weighting::Equal, Missing::Skip, &Runtime::new(1))
            .unwrap();
    (cells, metric)
}
