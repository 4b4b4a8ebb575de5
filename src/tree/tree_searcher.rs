//! Takes batches of queries through the stages of a search.

use super::batch::BatchTraversal;
use super::brute_force::BruteForce;
use super::collect::{Collector, NO_ROW};
use super::gower::GowerTree;
use super::query_state::QueryState;
use super::query_view::{QueryView, with_views};
use super::searcher::{BATCH, Queries, Searcher, Work};
use super::shortlist::Shortlists;
use super::stage::Stage;
use super::walk::{by_start, walk_each};
use crate::kernel::dispatch;
use crate::{Result, Runtime, Table, memory};

/// Brute force lays the rows out anew, which pays from this many queries on.
const QUERIES_WORTH_BRUTE_FORCE: usize = 4;

/// Searches a [`GowerTree`].
pub struct TreeSearcher<'a> {
    tree: &'a GowerTree,
    /// Over the same rows.
    brute_force: BruteForce<'a>,
    first: Stage,
    /// By query, if those are the indexed rows: where it stands in the tree, if anywhere.
    positions: Vec<u32>,
}

impl<'a> TreeSearcher<'a> {
    /// One for `queries` that leaves out the stages before `first`.
    pub fn new(
        tree: &'a GowerTree,
        brute_force: BruteForce<'a>,
        queries: Queries,
        first: Stage,
    ) -> Result<Self> {
        let mut positions = Vec::new();
        if queries.own {
            positions = memory::filled(NO_ROW, queries.table.rows())?;
            (0..).zip(tree.order()).for_each(|(position, &row)| positions[row as usize] = position);
        }
        Ok(Self { tree, brute_force, first, positions })
    }

    fn position(&self, query: u32) -> Option<usize> {
        self.positions.get(query as usize).filter(|&&at| at != NO_ROW).map(|&at| at as usize)
    }

    /// Those of indexed rows are taken from the tree, where they lie together.
    fn cells(&self, queries: Table, batch: &[u32]) -> Result<Vec<f64>> {
        let data = &self.tree.data;
        let mut cells = memory::with_capacity(batch.len() * data.width())?;
        for &query in batch {
            match self.position(query) {
                Some(position) => cells.extend_from_slice(data.row(position)),
                None => return data.metric.gather(queries, batch),
            }
        }
        Ok(cells)
    }

    /// The collectors are behind pointers, so that the search is compiled once for all kinds.
    fn find_batch(
        &self,
        table: Table,
        batch: &[u32],
        collectors: Vec<&mut dyn Collector>,
        runtime: &Runtime,
    ) -> Result<Work> {
        let mut shortlists = Shortlists::new(collectors.iter().map(|each| each.expects()));
        with_views(self.tree, &self.cells(table, batch)?, runtime, |views, boxes| {
            let mut queries = Vec::with_capacity(batch.len());
            let each = views.into_iter().zip(batch).zip(collectors).zip(shortlists.each());
            for (((mut view, &row), collector), list) in each {
                view.position = self.position(row);
                queries.push(QueryState::new(view, collector, list, self.first));
            }
            let mut work = Work::default();
            for stage in Stage::ALL {
                let begun = queries.iter_mut().map(|query| query.begin(stage));
                let count = begun.filter(|&begun| begun).count();
                let active = queries.iter_mut().filter(|query| query.is_active());
                match (stage, count) {
                    (_, 0) => continue,
                    (Stage::Rerank | Stage::Filter, _) => {
                        let (tree, queries, work) = (self.tree, &mut queries[..], &mut work);
                        BatchTraversal { tree, queries, boxes, work, runtime }.run()?;
                    }
                    (Stage::BruteForce, QUERIES_WORTH_BRUTE_FORCE..) => {
                        let searches = active.map(|q| (q.view.cells, &mut q.collector as _));
                        work.distances += self.brute_force.scan(searches.collect(), runtime)?;
                    }
                    _ => {
                        let searches = active.map(|query| (&query.view, &mut query.collector));
                        walk_each::<QueryView, _>(searches, &mut work, runtime)?;
                    }
                }
                // One query's rows are fetched while the one before it is measured.
                dispatch!(runtime.level(), simd => for at in 0..=queries.len() {
                    if let Some(query) = queries.get_mut(at) {
                        query.prepare_end();
                    }
                    if let Some(before) = at.checked_sub(1) {
                        queries[before].end(simd, &mut work);
                    }
                });
            }
            let failure = queries.into_iter().find_map(|query| query.collector.failure);
            failure.map_or(Ok(work), Err)
        })
    }

    fn by_start(&self, queries: Queries, runtime: &Runtime) -> Result<Vec<u32>> {
        let nodes = &self.tree.data.topology.nodes;
        let start_leaves = |cells: &[f64]| {
            with_views(self.tree, cells, runtime, |views, boxes| {
                let work = &mut Work::default();
                let start_leaf = |view: &QueryView| {
                    let start = dispatch!(runtime.level(), simd => view.start(simd, boxes, work));
                    start.map_or(0, |start| nodes[start.node].children()[start.nearest].number)
                };
                Ok(views.iter().map(start_leaf).collect())
            })
        };
        by_start(&self.tree.data, queries, &start_leaves, runtime)
    }
}

impl<C: Collector> Searcher<C> for TreeSearcher<'_> {
    fn rows(&self) -> usize {
        self.tree.order().len()
    }

    fn order(&self, queries: Queries, runtime: &Runtime) -> Result<Vec<u32>> {
        self.by_start(queries, runtime)
    }

    fn are_alike(&self, queries: Table, a: u32, b: u32) -> bool {
        let bits = |position| self.tree.data.row(position).iter().map(|cell| cell.to_bits());
        match self.position(a).zip(self.position(b)) {
            Some((a, b)) => bits(a).eq(bits(b)),
            None => queries.are_alike(a, b),
        }
    }

    fn find(
        &self,
        queries: Table,
        batch: &[u32],
        collectors: &mut [C],
        runtime: &Runtime,
    ) -> Result<Work> {
        let batches = batch.chunks(BATCH).zip(collectors.chunks_mut(BATCH));
        let work = batches.map(|(batch, collectors)| {
            let collectors = collectors.iter_mut().map(|each| each as _).collect();
            self.find_batch(queries, batch, collectors, runtime)
        });
        work.sum()
    }
}
