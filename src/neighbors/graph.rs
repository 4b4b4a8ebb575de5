//! The neighbours of a table's own rows as a square sparse matrix.

use super::Ragged;
use crate::error::require;
use crate::runtime::chunks;
use crate::{Result, Runtime, memory};

const ROWS_PER_TASK: usize = 4096;

/// Takes the parts of a [`Ragged`] answer, and puts each row first in its own list. With
/// `symmetric`, the reverse of every edge is added where it is lacking. Lists stay ascending.
pub fn own_graph(
    offsets: &[i64],
    distances: &[f64],
    indices: &[i64],
    symmetric: bool,
    runtime: &Runtime,
) -> Result<Ragged> {
    let rows = offsets.len().saturating_sub(1);
    let spans_fit = offsets.is_sorted()
        && offsets.first() == Some(&0)
        && offsets[rows] as usize == indices.len();
    let square = indices.iter().all(|&row| (row as usize) < rows);
    require!(
        spans_fit && square && distances.len() == indices.len(),
        "these are no own neighbours"
    );
    memory::ensure(48.0 * indices.len() as f64, "the graph", "ask for fewer neighbours")?;
    let span = |row: usize| offsets[row] as usize..offsets[row + 1] as usize;
    let edges =
        |row: usize| distances[span(row)].iter().copied().zip(indices[span(row)].iter().copied());

    let lacking =
        runtime.map(chunks(if symmetric { rows } else { 0 }, ROWS_PER_TASK), |sources| {
            let mut lacking = Vec::new();
            for source in sources {
                for (distance, target) in edges(source) {
                    let reverse = (distance, source as i64);
                    // Distances are symmetric to the bit, and lists ascend by distance and then row.
                    let list = span(target as usize);
                    let ties = list.start
                        + distances[list.clone()].partition_point(|&d| d < distance)
                        ..list.start + distances[list.clone()].partition_point(|&d| d <= distance);
                    let is_listed = indices[ties].binary_search(&reverse.1).is_ok();
                    if !is_listed {
                        lacking.push((target as usize, reverse));
                    }
                }
            }
            Ok(lacking)
        })?;
    let mut added = vec![Vec::new(); rows.div_ceil(ROWS_PER_TASK)];
    lacking.into_iter().flatten().for_each(|edge| added[edge.0 / ROWS_PER_TASK].push(edge));

    let parts = runtime.map(chunks(rows, ROWS_PER_TASK).zip(added), |(rows, mut added)| {
        added.sort_by_key(|edge| edge.0);
        let (mut added, mut part, mut list) =
            (added.into_iter().peekable(), Ragged::default(), Vec::new());
        for row in rows {
            list.clear();
            list.push((0.0, row as i64));
            list.extend(edges(row));
            list.extend(
                std::iter::from_fn(|| added.next_if(|edge| edge.0 == row)).map(|edge| edge.1),
            );
            list.sort_by(|a, b| a.0.total_cmp(&b.0));
            part.distances.extend(list.iter().map(|edge| edge.0));
            part.indices.extend(list.iter().map(|edge| edge.1));
            part.offsets.push(part.indices.len() as i64);
        }
        Ok(part)
    })?;
    let total = parts.iter().map(|part| part.indices.len()).sum();
    let mut graph = Ragged {
        offsets: vec![0],
        distances: Vec::with_capacity(total),
        indices: Vec::with_capacity(total),
    };
    for part in parts {
        graph.offsets.extend(part.offsets.iter().map(|end| end + graph.indices.len() as i64));
        graph.distances.extend(part.distances);
        graph.indices.extend(part.indices);
    }
    Ok(graph)
}
