//! Groups of rows that are alike in every column that matters.

use ndarray::Array2;

use super::Table;
use crate::runtime::chunks;
use crate::{Result, Runtime, memory};

const ROWS_PER_TASK: usize = 4096;
const VACANT: u32 = u32::MAX;

/// The distinct ones among some rows, numbered in the order in which they were given.
#[derive(Debug)]
pub(crate) struct Distinct {
    /// Of shape (columns, groups): the keys of each group's cells.
    cells: Array2<f64>,
    /// The group of each given row.
    pub groups: Vec<u32>,
    /// The number of rows in each group.
    pub sizes: Vec<u32>,
    /// A hash of each group's keys.
    pub hashes: Vec<u64>,
}

/// One bit pattern for all gaps, and one for both zeros.
#[inline(always)]
fn bits(key: f64) -> u64 {
    if key.is_nan() { u64::MAX } else { (key + 0.0).to_bits() }
}

/// A hash that has taken in one more key.
#[inline(always)]
pub(crate) fn hashed(hash: u64, key: f64) -> u64 {
    let product = u128::from(hash ^ bits(key) ^ 0x243F_6A88_85A3) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

impl Distinct {
    /// Rows are alike if `key(column, cell)` is equal, or missing in both, in every column.
    pub fn of(
        table: Table,
        rows: &[u32],
        key: impl Fn(usize, f64) -> f64 + Sync,
        runtime: &Runtime,
    ) -> Result<Self> {
        let columns = || 0..table.columns();
        let key_at = |row: u32, column: usize| key(column, table.cell(row as usize, column));
        let mut hashes = memory::zeroed::<u64>(rows.len())?;
        let tasks = hashes.chunks_mut(ROWS_PER_TASK).zip(rows.chunks(ROWS_PER_TASK));
        runtime.for_each(tasks, |(hashes, rows)| {
            for column in columns() {
                for (hash, &row) in hashes.iter_mut().zip(rows) {
                    *hash = hashed(*hash, key_at(row, column));
                }
            }
            Ok(())
        })?;

        let mask = (2 * rows.len()).next_power_of_two() - 1;
        let mut slots = memory::filled(VACANT, mask + 1)?;
        let mut groups = memory::with_capacity(rows.len())?;
        let (mut firsts, mut sizes) = (memory::with_capacity::<u32>(rows.len())?, Vec::new());
        for part in chunks(rows.len(), 16 * ROWS_PER_TASK) {
            runtime.check()?;
            memory::reserve(&mut sizes, part.len())?;
            for place in part {
                let is_alike = |group: u32| {
                    let first = firsts[group as usize] as usize;
                    let agree = |c| bits(key_at(rows[first], c)) == bits(key_at(rows[place], c));
                    hashes[first] == hashes[place] && columns().all(agree)
                };
                let mut slot = hashes[place] as usize & mask;
                while slots[slot] != VACANT && !is_alike(slots[slot]) {
                    slot = (slot + 1) & mask;
                }
                if slots[slot] == VACANT {
                    slots[slot] = firsts.len() as u32;
                    firsts.push(place as u32);
                    sizes.push(0);
                }
                sizes[slots[slot] as usize] += 1;
                groups.push(slots[slot]);
            }
        }

        let mut cells =
            table.take(&memory::collect(firsts.iter().map(|&at| rows[at as usize]))?)?;
        for (column, mut cells) in cells.outer_iter_mut().enumerate() {
            cells.mapv_inplace(|cell| key(column, cell));
        }
        let hashes = memory::collect(firsts.iter().map(|&first| hashes[first as usize]))?;
        Ok(Self { cells, groups, sizes, hashes })
    }

    /// One row per group.
    pub fn table(&self) -> Table<'_> {
        Table::of(&self.cells)
    }

    /// `items` has one item per given row. They come back group after group, in their order.
    pub fn grouped<T: bytemuck::Pod>(&self, items: impl Iterator<Item = T>) -> Result<Grouped<T>> {
        // Each entry is where its group goes on, and ends up as where the next one starts.
        let mut starts = memory::zeroed::<u32>(self.sizes.len() + 2)?;
        for (group, size) in self.sizes.iter().enumerate() {
            starts[group + 2] = starts[group + 1] + size;
        }
        let mut sorted = memory::zeroed(self.groups.len())?;
        for (item, &group) in items.zip(&self.groups) {
            let next = &mut starts[group as usize + 1];
            sorted[*next as usize] = item;
            *next += 1;
        }
        starts.pop();
        Ok(Grouped { starts, items: sorted })
    }
}

/// A list of items for each group of a [`Distinct`].
#[derive(Debug)]
pub(crate) struct Grouped<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Grouped<T> {
    pub fn of(&self, group: u32) -> &[T] {
        &self.items[self.starts[group as usize] as usize..self.starts[group as usize + 1] as usize]
    }
}

impl Grouped<f64> {
    /// With each list ascending, so that nothing is left of the order of the rows.
    pub fn sorted(mut self, runtime: &Runtime) -> Result<Self> {
        let mut rest = &mut self.items[..];
        let lists = self.starts.array_windows().map(|[start, end]| (end - start) as usize);
        let lists = lists.filter_map(|size| rest.split_off_mut(..size));
        let mut lists = memory::collect(lists.filter(|list| list.len() > 1))?;
        let per_task = lists.len().div_ceil(16 * runtime.threads()).max(1);
        runtime.for_each(lists.chunks_mut(per_task), |lists| {
            lists.iter_mut().for_each(|list| list.sort_unstable_by(f64::total_cmp));
            Ok(())
        })?;
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_and_zeros_are_alike_and_groups_keep_their_order() {
        let nan = f64::NAN;
        let cells = ndarray::array![[0.0, nan, -0.0, -nan, 0.0], [1.0, 2.0, 1.0, 2.0, 3.0]];
        let (table, runtime) = (Table::new(cells.view()).unwrap(), Runtime::new(2));
        let distinct = Distinct::of(table, &[4, 3, 2, 1, 0], |_, cell| cell, &runtime).unwrap();
        assert_eq!((&distinct.groups, &distinct.sizes), (&vec![0, 1, 2, 1, 2], &vec![1, 2, 2]));
        assert_eq!(distinct.table().column(1), [3.0, 2.0, 1.0]);
        let values = distinct.grouped([9.0, 8.0, 7.0, 6.0, 5.0].into_iter()).unwrap();
        assert_eq!(values.of(1), [8.0, 6.0]);
        assert_eq!(values.sorted(&runtime).unwrap().of(2), [5.0, 7.0]);
    }
}
