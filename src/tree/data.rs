//! What every tree stores: its rows in leaf order, and the extents of its nodes.

use super::topology::{Child, Topology};
use crate::kernel::boxes::{Extent, Extents};
use crate::kernel::lanes::LANES;
use crate::{Metric, Result, Runtime, Table, memory};

/// Leaves per task of the build.
pub const LEAVES_PER_TASK: usize = 128;

/// The rows of a tree, with the extent of every child in every column.
#[derive(Debug)]
pub struct TreeData {
    pub metric: Metric,
    pub topology: Topology,
    /// The rows' cells in term order, in the order of the leaves.
    cells: Vec<f64>,
    /// By node, then term.
    extents: Vec<Extents>,
}

impl TreeData {
    /// In the `blanked` columns it takes every level for 0.
    pub fn new(
        metric: &Metric,
        table: Table,
        rows: Vec<u32>,
        blanked: &[usize],
        runtime: &Runtime,
    ) -> Result<Self> {
        metric.require_fit(table)?;
        if 2 * rows.len() < table.rows() {
            // Every cut reads the rows again, which is faster where they lie together.
            let (cells, all) = (table.take(&rows)?, memory::collect(0..rows.len() as u32)?);
            let mut data = Self::new(metric, Table::of(&cells), all, blanked, runtime)?;
            data.topology.renumber(&rows);
            return Ok(data);
        }
        let width = metric.terms().len();
        let bytes = rows.len() as f64 * (20.0 * width as f64 + 16.0);
        memory::ensure(bytes, "the index", "search the table in parts")?;
        let cut = memory::collect(
            metric.terms().iter().copied().filter(|term| !blanked.contains(&term.column)),
        )?;
        let topology = Topology::new(&cut, table, rows, runtime)?;
        let mut cells = memory::zeroed(topology.order.len() * width)?;
        let block = LEAVES_PER_TASK * LANES;
        let blocks = cells.chunks_mut(block * width).zip(topology.order.chunks(block));
        runtime.for_each(blocks, |(cells, rows)| {
            metric.gather_into(table, rows, cells);
            metric.replace_levels(cells, blanked, 0.0);
            Ok(())
        })?;
        let mut data = Self { metric: metric.clone(), topology, cells, extents: Vec::new() };
        data.extents = data.measure(runtime)?;
        Ok(data)
    }

    fn measure(&self, runtime: &Runtime) -> Result<Vec<Extents>> {
        let (terms, nodes) = (self.metric.terms(), &self.topology.nodes);
        let width = terms.len();
        let mut extents = memory::filled(Extents::EMPTY, nodes.len() * width)?;
        let tasks = nodes.chunks(4).zip(extents.chunks_mut(4 * width));
        runtime.for_each(tasks, |(nodes, extents)| {
            let mut found = vec![Extent::EMPTY; width];
            for (node, extents) in nodes.iter().zip(extents.chunks_mut(width)) {
                for (lane, leaf) in node.children().iter().enumerate().filter(|c| c.1.is_leaf()) {
                    found.fill(Extent::EMPTY);
                    for row in self.cells_of(leaf).chunks_exact(width) {
                        found.iter_mut().zip(row).for_each(|(extent, &cell)| extent.include(cell));
                    }
                    for ((extents, &extent), term) in extents.iter_mut().zip(&found).zip(terms) {
                        extents.set(lane, extent, term);
                    }
                }
            }
            Ok(())
        })?;
        for (parent, node) in nodes.iter().enumerate().rev() {
            for (lane, child) in node.children().iter().enumerate().filter(|c| !c.1.is_leaf()) {
                for (slot, term) in terms.iter().enumerate() {
                    let extent = extents[child.number as usize * width + slot].union();
                    extents[parent * width + slot].set(lane, extent, term);
                }
            }
        }
        Ok(extents)
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.metric.terms().len()
    }

    /// What each term holds over all rows.
    pub fn whole_extents(&self) -> impl Iterator<Item = Extent> {
        self.extents_of(0).iter().map(Extents::union)
    }

    pub fn cells(&self) -> &[f64] {
        &self.cells
    }

    /// The cells of the row at a position.
    #[inline(always)]
    pub fn row(&self, position: usize) -> &[f64] {
        &self.cells[position * self.width()..][..self.width()]
    }

    #[inline(always)]
    pub fn cells_of(&self, child: &Child) -> &[f64] {
        let span = child.span();
        &self.cells[span.start * self.width()..span.end * self.width()]
    }

    #[inline(always)]
    pub fn extents_of(&self, node: usize) -> &[Extents] {
        &self.extents[node * self.width()..][..self.width()]
    }
}
