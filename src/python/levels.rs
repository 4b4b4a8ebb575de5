//! Turning Python objects, or text in Arrow buffers, into level codes.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyList, PyString};

use super::job::Job;
use crate::memory;
use crate::table::{self, Text};

const CACHE_BITS: u32 = 12;

/// A code per cell and the distinct objects in order of appearance. None and NaN get −1.
///
/// A cell that cannot be hashed raises `TypeError` with its position as the argument.
#[pyfunction]
pub fn factorize<'py>(
    cells: PyReadonlyArray1<'py, Py<PyAny>>,
) -> PyResult<(Bound<'py, PyArray1<i32>>, Bound<'py, PyList>)> {
    let py = cells.py();
    let known = PyDict::new(py);
    // Parsers hand out the same object for the same text, so most cells need no hashing.
    let mut by_address = vec![(0_usize, 0_i32); 1 << CACHE_BITS];
    let mut codes = memory::with_capacity(cells.len()?)?;
    for (position, cell) in cells.as_array().iter().enumerate() {
        let address = cell.as_ptr() as usize;
        let slot = &mut by_address
            [((address as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - CACHE_BITS)) as usize];
        if slot.0 != address {
            if position % 65_536 == 0 {
                py.check_signals()?;
            }
            let code = code_of(cell.bind(py), &known).map_err(|error| {
                match error.is_instance_of::<PyTypeError>(py) {
                    true => PyTypeError::new_err(position),
                    false => error,
                }
            })?;
            *slot = (address, code);
        }
        codes.push(slot.1);
    }
    Ok((codes.into_pyarray(py), known.keys()))
}

fn code_of(cell: &Bound<PyAny>, known: &Bound<PyDict>) -> PyResult<i32> {
    if let Some(code) = known.get_item(cell)? {
        return code.extract();
    }
    if cell.is_none() || cell.cast::<PyFloat>().is_ok_and(|number| number.value().is_nan()) {
        return Ok(-1);
    }
    let code = known.len() as i32;
    known.set_item(cell, code)?;
    Ok(code)
}

/// The starts, the ends and the bytes of a [`Text`].
type Buffers<'py> =
    (PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, u8>);

fn text_of<'a>((starts, ends, bytes): &'a Buffers) -> PyResult<Text<'a>> {
    Ok(Text { starts: starts.as_slice()?, ends: ends.as_slice()?, bytes: bytes.as_slice()? })
}

/// The same for the chunks of a column of text.
#[pyfunction]
pub fn factorize_text<'py>(
    py: Python<'py>,
    chunks: Vec<Buffers>,
    job: &Job,
) -> PyResult<(Bound<'py, PyArray1<i32>>, Bound<'py, PyList>)> {
    let parts = chunks.iter().map(text_of).collect::<PyResult<Vec<_>>>()?;
    let (codes, levels) = job.run(py, |runtime| table::factorize(&parts, runtime))?;
    let texts = PyList::empty(py);
    for level in levels {
        // Arrow's text is valid UTF-8, except under a null, whose code the caller discards.
        texts.append(PyString::from_bytes(py, String::from_utf8_lossy(level).as_bytes())?)?;
    }
    Ok((codes.into_pyarray(py), texts))
}

#[pyfunction]
pub fn hash_text<'py>(
    py: Python<'py>,
    text: Buffers,
    job: &Job,
) -> PyResult<Bound<'py, PyArray1<u64>>> {
    let text = text_of(&text)?;
    Ok(job.run(py, |runtime| table::hashes(text, runtime))?.into_pyarray(py))
}

#[pyfunction]
pub fn parse_decimals<'py>(
    py: Python<'py>,
    text: Buffers,
    mark: u8,
    job: &Job,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let text = text_of(&text)?;
    Ok(job.run(py, |runtime| table::decimals(text, mark, runtime))?.into_pyarray(py))
}
