//! The neighbours of a table's own rows as a square sparse matrix.

use std::ops::Range;

use super::Ragged;
use crate::error::require;
use crate::runtime::chunks;
use crate::{Result, Runtime, memory};

const ROWS_PER_TASK: usize = 4096;

/// A distance and a row.
type Edge = (f64, i64);

/// The parts of a [`Ragged`] answer about a table's own rows.
#[derive(Clone, Copy, Debug)]
pub struct OwnNeighbors<'a> {
    /// One more than there are rows.
    pub offsets: &'a [i64],
    /// Ascending within each row, ties by lower index.
    pub distances: &'a [f64],
    /// The rows at those distances.
    pub indices: &'a [i64],
}

impl OwnNeighbors<'_> {
    /// Puts each row first in its own list. With `symmetric`, the reverse of every edge is added
    /// where it is lacking. Lists stay ascending.
    pub fn graph(&self, symmetric: bool, runtime: &Runtime) -> Result<Ragged> {
        let Self { offsets, distances, indices } = *self;
        let (rows, edges) = (offsets.len().saturating_sub(1), indices.len());
        let spans_fit =
            offsets.is_sorted() && offsets.first() == Some(&0) && offsets[rows] as usize == edges;
        let square = indices.iter().all(|&row| (row as usize) < rows);
        require!(spans_fit && square && distances.len() == edges, "these are no own neighbours");
        memory::ensure(48.0 * edges as f64, "the graph", "ask for fewer neighbours")?;

        let mut added = vec![Vec::new(); rows.div_ceil(ROWS_PER_TASK)];
        if symmetric {
            let lacking = runtime.map(chunks(rows, ROWS_PER_TASK), |rows| self.lacking(rows))?;
            for edge in lacking.into_iter().flatten() {
                let added = &mut added[edge.0 / ROWS_PER_TASK];
                memory::reserve(added, 1)?;
                added.push(edge);
            }
        }
        let tasks = chunks(rows, ROWS_PER_TASK).zip(added);
        let parts = runtime.map(tasks, |(rows, added)| self.extended(rows, added))?;
        let mut graph =
            Ragged::with_room(rows + 1, parts.iter().map(|part| part.indices.len()).sum())?;
        graph.offsets.push(0);
        for part in parts {
            graph.offsets.extend(part.offsets.iter().map(|end| end + graph.indices.len() as i64));
            graph.distances.extend(part.distances);
            graph.indices.extend(part.indices);
        }
        Ok(graph)
    }

    fn list(&self, row: usize) -> (&[f64], &[i64]) {
        let span = self.offsets[row] as usize..self.offsets[row + 1] as usize;
        (&self.distances[span.clone()], &self.indices[span])
    }

    fn edges(&self, row: usize) -> impl Iterator<Item = Edge> {
        let (distances, indices) = self.list(row);
        distances.iter().copied().zip(indices.iter().copied())
    }

    fn has(&self, row: usize, (distance, target): Edge) -> bool {
        let (distances, indices) = self.list(row);
        let first = distances.partition_point(|&other| other < distance);
        let ties = distances[first..].partition_point(|&other| other == distance);
        indices[first..first + ties].binary_search(&target).is_ok()
    }

    /// The reverses of these rows' edges that are not listed, each with the row that it leaves.
    /// Distances are symmetric to the bit.
    fn lacking(&self, rows: Range<usize>) -> Result<Vec<(usize, Edge)>> {
        let reversed = rows.flat_map(|row| {
            self.edges(row).map(move |(distance, target)| (target as usize, (distance, row as i64)))
        });
        memory::collect(reversed.filter(|&(row, edge)| !self.has(row, edge)))
    }

    /// The lists of some rows with themselves and the `added` edges. Offsets are the lists' ends.
    fn extended(&self, rows: Range<usize>, mut added: Vec<(usize, Edge)>) -> Result<Ragged> {
        // Reverses come in the order of their targets, which this keeps.
        added.sort_unstable_by_key(|&(row, (_, target))| (row, target));
        let listed = (self.offsets[rows.end] - self.offsets[rows.start]) as usize;
        let mut part = Ragged::with_room(rows.len(), rows.len() + listed + added.len())?;
        let mut added = added.into_iter().peekable();
        let mut list = Vec::new();
        for row in rows {
            list.clear();
            memory::reserve(&mut list, 1 + self.list(row).0.len())?;
            list.push((0.0, row as i64));
            list.extend(self.edges(row));
            while let Some((_, edge)) = added.next_if(|edge| edge.0 == row) {
                memory::reserve(&mut list, 1)?;
                list.push(edge);
            }
            list.sort_by(|a, b| a.0.total_cmp(&b.0));
            part.distances.extend(list.iter().map(|edge| edge.0));
            part.indices.extend(list.iter().map(|edge| edge.1));
            part.offsets.push(part.indices.len() as i64);
        }
        Ok(part)
    }
}
