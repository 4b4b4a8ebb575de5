//! Takes batches of queries through the stages of a search.

use super::batch::BatchTraversal;
use super::brute_force::BruteForce;
use super::collect::{Collector, NO_ROW};
use super::forest::{Forest, NO_ROWS_LEVEL, TreeCollector};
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

/// Searches a [`Forest`].
pub struct TreeSearcher<'a> {
    forest: &'a Forest,
    /// Over the same rows.
    brute_force: BruteForce<'a>,
    /// Only the marked rows are returned.
    filter: Option<&'a [bool]>,
    first: Stage,
    /// By tree and query, if those are the indexed rows: where it stands, if anywhere.
    positions: Vec<Vec<u32>>,
}

impl<'a> TreeSearcher<'a> {
    /// One for `queries` that leaves out the stages before `first`.
    pub fn new(
        (forest, filter): (&'a Forest, Option<&'a [bool]>),
        brute_force: BruteForce<'a>,
        queries: Queries,
        first: Stage,
    ) -> Result<Self> {
        let mut positions = Vec::new();
        for tree in forest.trees.iter().filter(|_| queries.own) {
            let mut own = memory::filled(NO_ROW, queries.table.rows())?;
            (0..).zip(tree.order()).for_each(|(position, &row)| own[row as usize] = position);
            positions.push(own);
        }
        Ok(Self { forest, brute_force, filter, first, positions })
    }

    fn position(&self, tree: usize, query: u32) -> Option<usize> {
        let position = self.positions.get(tree)?[query as usize];
        (position != NO_ROW).then_some(position as usize)
    }

    /// For one tree. Those of indexed rows are taken from it, where they lie together.
    fn cells(&self, tree: usize, queries: Table, batch: &[u32]) -> Result<Vec<f64>> {
        let data = &self.forest.trees[tree].data;
        let mut cells = memory::with_capacity(batch.len() * data.width())?;
        for &query in batch {
            let Some(position) = self.position(tree, query) else {
                cells = data.metric.gather(queries, batch)?;
                break;
            };
            cells.extend_from_slice(data.row(position));
        }
        if tree == 0 {
            data.metric.replace_levels(&mut cells, &self.forest.columns, NO_ROWS_LEVEL);
        }
        Ok(cells)
    }

    /// The collectors are behind pointers, so that the search is compiled once for all kinds.
    fn find_batch(
        &self,
        table: Table,
        batch: &[u32],
        mut collectors: Vec<&mut dyn Collector>,
        runtime: &Runtime,
    ) -> Result<Work> {
        let Forest { trees, columns } = self.forest;
        if columns.is_empty() && self.filter.is_none() {
            return self.find_in_tree(0, table, batch, collectors, runtime);
        }
        let mut taken = [0; BATCH];
        // The main tree comes last, when the limits may already be below what it charges.
        let work = (1..trees.len()).chain([0]).map(|number| {
            let order = trees[number].order();
            let first_id = trees[..number].iter().map(GowerTree::child_count).sum::<usize>() as u32;
            let parts =
                collectors.iter_mut().zip(batch).zip(&mut taken).map(|((inner, &query), taken)| {
                    TreeCollector {
                        taken,
                        inner: *inner,
                        order,
                        first_id,
                        first_position: number * order.len(),
                        columns: &columns[..number.checked_sub(1).unwrap_or(columns.len())],
                        query: (table, query),
                        reference: self.brute_force.reference,
                        filter: self.filter,
                    }
                });
            let mut parts: Vec<_> = parts.collect();
            let parts = parts.iter_mut().map(|part| part as _).collect();
            self.find_in_tree(number, table, batch, parts, runtime)
        });
        work.sum()
    }

    fn find_in_tree(
        &self,
        number: usize,
        table: Table,
        batch: &[u32],
        collectors: Vec<&mut dyn Collector>,
        runtime: &Runtime,
    ) -> Result<Work> {
        let tree = &self.forest.trees[number];
        let brute_force = BruteForce { metric: &tree.data.metric, ..self.brute_force };
        if number > 0 {
            // The batch is scattered over this tree, so each query would wait for memory in turn.
            batch
                .iter()
                .filter_map(|&query| self.position(number, query))
                .for_each(|at| tree.prefetch_around(at));
        }
        let mut shortlists = Shortlists::new(collectors.iter().map(|each| each.expects()));
        with_views(tree, &self.cells(number, table, batch)?, runtime, |views, boxes| {
            let mut queries = Vec::with_capacity(batch.len());
            let each = views.into_iter().zip(batch).zip(collectors).zip(shortlists.each());
            for (((mut view, &row), collector), list) in each {
                view.position = self.position(number, row);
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
                        let (queries, work) = (&mut queries[..], &mut work);
                        BatchTraversal { tree, queries, boxes, work, runtime }.run()?;
                    }
                    (Stage::BruteForce, QUERIES_WORTH_BRUTE_FORCE..) => {
                        let searches = active.map(|q| (q.view.cells, &mut q.collector as _));
                        work.distances += brute_force.scan(searches.collect(), runtime)?;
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
        let tree = &self.forest.trees[0];
        let nodes = &tree.data.topology.nodes;
        let start_leaves = |cells: &[f64]| {
            with_views(tree, cells, runtime, |views, boxes| {
                let work = &mut Work::default();
                let start_leaf = |view: &QueryView| {
                    let start = dispatch!(runtime.level(), simd => view.start(simd, boxes, work));
                    start.map_or(0, |start| nodes[start.node].children()[start.nearest].number)
                };
                Ok(views.iter().map(start_leaf).collect())
            })
        };
        by_start(&tree.data, queries, &start_leaves, runtime)
    }
}

impl<C: Collector> Searcher<C> for TreeSearcher<'_> {
    fn rows(&self) -> usize {
        self.forest.order().len()
    }

    fn order(&self, queries: Queries, runtime: &Runtime) -> Result<Vec<u32>> {
        self.by_start(queries, runtime)
    }

    fn are_alike(&self, queries: Table, a: u32, b: u32) -> bool {
        // The last tree has every column.
        let last = self.forest.columns.len();
        let bits =
            |position| self.forest.trees[last].data.row(position).iter().map(|cell| cell.to_bits());
        match self.position(last, a).zip(self.position(last, b)) {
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
