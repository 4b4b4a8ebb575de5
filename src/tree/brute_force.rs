//! Every distance, with nothing built beforehand.

use super::collect::{Collector, Hit};
use super::searcher::{Queries, Searcher, Work};
use crate::kernel::dispatch;
use crate::kernel::lanes::{self, Key};
use crate::kernel::strips::{STRIP, Tile};
use crate::runtime::chunks;
use crate::{Metric, Result, Runtime, Table, memory};

#[derive(Clone, Copy)]
pub struct BruteForce<'a> {
    pub metric: &'a Metric,
    pub reference: Table<'a>,
    /// The searched ones, ascending; all if `None`.
    pub rows: Option<&'a [u32]>,
}

impl BruteForce<'_> {
    fn count(&self) -> usize {
        self.rows.map_or(self.reference.rows(), <[u32]>::len)
    }

    /// Fills the collector beside each query's cells, and returns the number of distances.
    pub(super) fn scan(
        &self,
        mut searches: Vec<(&[f64], &mut dyn Collector)>,
        runtime: &Runtime,
    ) -> Result<usize> {
        let row_at = |place: usize| self.rows.map_or(place as u32, |rows| rows[place]);
        let mut tile = Tile::new(self.metric)?;
        let mut distances = vec![0.0; Tile::rows(self.metric)];
        for rows in chunks(self.count(), distances.len()) {
            runtime.check()?;
            distances[rows.len()..].fill(f64::NAN);
            dispatch!(runtime.level(), simd => {
                match self.rows {
                    Some(listed) => tile.fill_listed(self.reference, &listed[rows.clone()]),
                    None => tile.fill(self.reference, rows.clone()),
                }
                for (query, collector) in &mut searches {
                    tile.distances(simd, query, &mut distances[..rows.len()]);
                    let mut limit = collector.limit();
                    let firsts = rows.clone().step_by(STRIP);
                    for (first, strip) in firsts.zip(distances.as_chunks::<STRIP>().0) {
                        let mut live = f64::at_most(simd, strip, limit.greatest_from(row_at(first)));
                        while live != 0 {
                            let lane = lanes::pop(&mut live);
                            let hit = Hit { distance: strip[lane], row: row_at(first + lane) };
                            if hit.precedes(limit) {
                                collector.offer(hit);
                                limit = collector.limit();
                            }
                        }
                    }
                }
            });
        }
        Ok(searches.len() * self.count())
    }
}

impl<C: Collector> Searcher<C> for BruteForce<'_> {
    fn rows(&self) -> usize {
        self.count()
    }

    fn order(&self, queries: Queries, _: &Runtime) -> Result<Vec<u32>> {
        memory::collect(0..queries.table.rows() as u32)
    }

    fn find(
        &self,
        queries: Table,
        batch: &[u32],
        collectors: &mut [C],
        runtime: &Runtime,
    ) -> Result<Work> {
        let cells = self.metric.gather(queries, batch)?;
        let collectors = collectors.iter_mut().map(|each| each as _);
        let searches = cells.chunks_exact(self.metric.terms().len()).zip(collectors);
        Ok(Work { distances: self.scan(searches.collect(), runtime)?, ..Work::default() })
    }
}
