//! Joining the answers from two parts of a table.

use ndarray::{Array2, ArrayView2};

use crate::error::require;
use crate::{Result, memory};

/// Distances and indices of shape (queries, k), as a search writes them.
pub type NearestView<'a> = (ArrayView2<'a, f64>, ArrayView2<'a, i64>);

/// The k nearest of both answers, ties by lower index.
pub fn merge_nearest(a: NearestView, b: NearestView) -> Result<(Array2<f64>, Array2<i64>)> {
    let shape = a.0.dim();
    require!([a.1.dim(), b.0.dim(), b.1.dim()] == [shape; 3], "the answers differ in shape");
    let (mut distances, mut indices) = (memory::zeros(shape)?, memory::zeros(shape)?);
    for query in 0..shape.0 {
        let mut taken = 0;
        for place in 0..shape.1 {
            let from_a = (a.0[[query, taken]], a.1[[query, taken]]);
            let from_b = (b.0[[query, place - taken]], b.1[[query, place - taken]]);
            let first = from_a <= from_b;
            (distances[[query, place]], indices[[query, place]]) =
                if first { from_a } else { from_b };
            taken += usize::from(first);
        }
    }
    Ok((distances, indices))
}
