//! The plain scan: every distance, with nothing built beforehand.

use crate::kernel::dispatch;
use crate::kernel::lanes::{Key, Lanes};
use crate::kernel::strips::{STRIP, Tile};
use crate::runtime::chunks;
use crate::tree::{Collector, Hit, Queries, Searcher, Work};
use crate::{Metric, Result, Runtime, Table, memory};

pub struct Scan<'a> {
    pub metric: &'a Metric,
    pub reference: Table<'a>,
    pub eligible: Option<&'a [bool]>,
}

impl Searcher for Scan<'_> {
    fn rows(&self) -> usize {
        self.reference.rows()
    }

    fn order(&self, queries: Queries, _: &Runtime) -> Result<Vec<u32>> {
        memory::collect(0..queries.table.rows() as u32)
    }

    fn find<C: Collector>(
        &self,
        queries: Table,
        batch: &[u32],
        collectors: &mut [C],
        runtime: &Runtime,
    ) -> Result<Work> {
        let metric = self.metric;
        let cells = metric.gather(queries, batch);
        let mut tile = Tile::new(metric);
        let mut distances = vec![0.0; Tile::rows(metric)];
        for rows in chunks(self.rows(), distances.len()) {
            runtime.check()?;
            distances[rows.len()..].fill(f64::NAN);
            dispatch!(runtime.level(), simd => {
                           tile.fill(self.reference, rows.clone());
                           let queries = cells.chunks_exact(metric.terms().len());
                           for (query, collector) in queries.zip(&mut *collectors) {
                               tile.distances(simd, query, &mut distances[..rows.len()]);
                               for (position, strip) in distances.as_chunks::<STRIP>().0.iter().enumerate() {
                                   let first = rows.start + position * STRIP;
            let limit = collector.limit().greatest_from(first as u32);
            self.offer(strip, f64::at_most(simd, strip, limit), first, collector);
                               }
                           }
                       });
        }
        Ok(Work { distances: batch.len() * self.rows(), ..Work::default() })
    }
}

impl Scan<'_> {
    #[inline(always)]
    fn offer(
        &self,
        distances: &[f64],
        mut live: Lanes,
        first: usize,
        collector: &mut impl Collector,
    ) {
        while live != 0 {
            let lane = live.trailing_zeros() as usize;
            live &= live - 1;
            if self.eligible.is_none_or(|eligible| eligible[first + lane]) {
                collector.offer(Hit { distance: distances[lane], row: (first + lane) as u32 });
            }
        }
    }
}
