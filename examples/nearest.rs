//! The crate without Python: `cargo run --example nearest`.

use mixdist::neighbors::{Index, Neighbors, Queries};
use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
use ndarray::array;

fn main() -> mixdist::Result<()> {
    // One line per column: age, monthly spend, and the plan as a level code. NaN is a gap.
    let cells = array![
        [23.0, 25.0, 61.0, 58.0, 40.0],
        [12.0, 15.0, 80.0, f64::NAN, 42.0],
        [0.0, 0.0, 1.0, 1.0, 2.0]
    ];
    let table = Table::new(cells.view())?;
    let runtime = Runtime::default();
    let kinds = [Kind::Numeric, Kind::Numeric, Kind::Nominal];
    let metric = Metric::fit(table, &kinds, &Weighting::Equal, Missing::Skip, &runtime)?;

    let Neighbors { distances, indices, .. } =
        Index::new(&metric, table)?.nearest(Queries::own(table), 2, &runtime)?;
    for row in 0..table.rows() {
        println!("row {row}: rows {} at {:.3}", indices.row(row), distances.row(row));
    }
    Ok(())
}
