//! Narrow embeddings, without the wide matrix.
//!
//! A column has few distinct feature vectors, so they are projected once into a look-up table,
//! and a projected row is a sum of one table row per column.

use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use rand::{Rng, SeedableRng};

use super::{Embedding, Lit};
use crate::error::require;
use crate::kernel::sums::sum_rows;
use crate::kernel::{Real, dispatch};
use crate::random::Random;
use crate::{Result, Runtime, Table, memory};

/// A linear map of the features.
#[derive(Clone, Debug)]
pub struct Projection<T> {
    embedding: Embedding,
    /// Row j is the image of the run of features that ends at j. A row of zeros follows.
    images: Vec<T>,
    components: usize,
}

impl<T: Real> Projection<T> {
    /// Onto the columns of `axes`, of shape (width, components).
    pub fn onto(embedding: &Embedding, axes: ArrayView2<f64>) -> Result<Self> {
        require!(axes.nrows() == embedding.width, "the axes must have one row per feature");
        Self::new(embedding, axes.ncols(), |feature, row| {
            row.iter_mut().zip(axes.row(feature)).for_each(|(to, &from)| *to = from);
        })
    }

    /// Onto random signs, which keep squared distances in expectation (Achlioptas 2003).
    pub fn random(embedding: &Embedding, components: usize, seed: u64) -> Result<Self> {
        let mut random = Random::seed_from_u64(seed);
        let size = (components as f64).sqrt().recip();
        Self::new(embedding, components, |_, row| {
            for entries in row.chunks_mut(64) {
                let signs = random.next_u64();
                for (bit, entry) in entries.iter_mut().enumerate() {
                    *entry = f64::from_bits(size.to_bits() | (signs >> bit) << 63);
                }
            }
        })
    }

    /// `direction` writes the image of one feature.
    fn new(
        embedding: &Embedding,
        components: usize,
        mut direction: impl FnMut(usize, &mut [f64]),
    ) -> Result<Self> {
        require!(components > 0, "n_components must be at least 1");
        let values = (embedding.width + 1) as f64 * components as f64;
        memory::ensure(values * size_of::<T>() as f64, "the projection", "use fewer components")?;
        let mut images = memory::with_capacity(values as usize)?;
        let (mut row, mut run) = (memory::zeroed(components)?, memory::zeroed::<f64>(components)?);
        for block in embedding.blocks.iter() {
            for (feature, amplitude) in block.features().zip(&block.amplitudes) {
                direction(feature, &mut row);
                if feature == block.features().start || !block.thermometer().contains(&feature) {
                    run.fill(0.0);
                }
                run.iter_mut().zip(&row).for_each(|(sum, entry)| *sum += amplitude * entry);
                images.extend(run.iter().map(|&sum| T::from_f64(sum)));
            }
        }
        images.resize(values as usize, T::default());
        Ok(Self { embedding: embedding.clone(), images, components })
    }

    /// Writes the projected rows to `out`, of shape (rows, components).
    pub fn apply_into(&self, table: Table, out: ArrayViewMut2<T>, runtime: &Runtime) -> Result<()> {
        let write = |lit: &[Lit], out: &mut [T]| self.write(table, lit, out, runtime);
        self.embedding.fill_rows(table, self.components, out, runtime, write)
    }

    /// The projected rows, in a new array.
    pub fn apply(&self, table: Table, runtime: &Runtime) -> Result<Array2<T>> {
        let mut out = super::output((table.rows(), self.components))?;
        self.apply_into(table, out.view_mut(), runtime)?;
        Ok(out)
    }

    fn write(&self, table: Table, lit: &[Lit], out: &mut [T], runtime: &Runtime) {
        let (blocks, zeros) = (&*self.embedding.blocks, self.embedding.width);
        let mut starts = vec![0; blocks.len()];
        for (lit, out) in lit.chunks_exact(blocks.len()).zip(out.chunks_mut(self.components)) {
            for ((start, block), lit) in starts.iter_mut().zip(blocks).zip(lit) {
                *start = block.last(lit).unwrap_or(zeros) * self.components;
            }
            dispatch!(runtime.level(), _simd => sum_rows(&self.images, &starts, out));
            for (block, lit) in blocks.iter().zip(lit) {
                let Some(rest) = block.remainder(lit, table) else { continue };
                let (last, next) = (block.last(lit).unwrap_or(zeros), block.run(lit).end);
                for (feature, factor) in
                    [(last, -rest.next), (next, rest.next), (rest.spare, rest.amount)]
                {
                    for (sum, &value) in
                        out.iter_mut().zip(&self.images[feature * self.components..])
                    {
                        *sum += T::from_f64(factor) * value;
                    }
                }
            }
        }
    }
}
