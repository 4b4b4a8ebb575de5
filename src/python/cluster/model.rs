//! A fitted centroid model as a dict of named numbers and arrays, which can be saved as it is.

use ndarray::Array2;
use numpy::{Element, IntoPyArray, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyDict;

use crate::cluster::{Axis, Centres, Mixture, Model, RadialDensity};
use crate::error::require;
use crate::python::unknown;
use crate::{Result, memory};

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct NamedAxis {
    weight: f64,
    levels: usize,
    shift: f64,
    scale: f64,
}

impl<'py> IntoPyObject<'py> for Model {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let dict = PyDict::new(py);
        let (algorithm, Centres { axes, values, numbering }) = match self {
            Model::Means(centres) => ("kmeans", centres),
            Model::Prototypes(centres, gamma) => {
                dict.set_item("gamma", gamma)?;
                ("kprototypes", centres)
            }
            Model::Kamila(centres, Mixture { log_probabilities, density }) => {
                dict.set_item("log_probabilities", log_probabilities.into_pyarray(py))?;
                dict.set_item("density_step", density.step)?;
                dict.set_item("density_pieces", Array2::from(density.pieces).into_pyarray(py))?;
                ("kamila", centres)
            }
        };
        let named =
            |Axis { weight, levels, shift, scale }| NamedAxis { weight, levels, shift, scale };
        let shape = [numbering.len(), axes.len()];
        let numbering = memory::collect(numbering.into_iter().map(|label| label as i64))?;
        dict.set_item("algorithm", algorithm)?;
        dict.set_item("axes", axes.into_iter().map(named).collect::<Vec<_>>())?;
        dict.set_item("centres", values.into_pyarray(py).reshape(shape)?)?;
        dict.set_item("numbering", numbering.into_pyarray(py))?;
        Ok(dict)
    }
}

impl<'py> FromPyObject<'_, 'py> for Model {
    type Error = PyErr;

    fn extract(dict: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let axes: Vec<NamedAxis> = dict.get_item("axes")?.extract()?;
        let axis =
            |NamedAxis { weight, levels, shift, scale }| Axis { weight, levels, shift, scale };
        let values: PyReadonlyArray2<f64> = dict.get_item("centres")?.extract()?;
        let numbering = vector::<i64>(&dict.get_item("numbering")?)?;
        let centres = Centres {
            axes: axes.into_iter().map(axis).collect(),
            values: memory::collect(values.as_array().iter().copied())?,
            numbering: memory::collect(numbering.into_iter().map(|label| label as usize))?,
        };
        Ok(match &*dict.get_item("algorithm")?.extract::<PyBackedStr>()? {
            "kmeans" => Model::Means(centres),
            "kprototypes" => Model::Prototypes(centres, dict.get_item("gamma")?.extract()?),
            "kamila" => {
                let step = dict.get_item("density_step")?.extract()?;
                let pieces = pairs(&dict.get_item("density_pieces")?.extract()?)?;
                let log_probabilities = vector(&dict.get_item("log_probabilities")?)?;
                let density = RadialDensity { step, pieces };
                Model::Kamila(centres, Mixture { log_probabilities, density })
            }
            other => return unknown("algorithm", other),
        })
    }
}

fn vector<T: Element + Copy>(array: &Bound<PyAny>) -> PyResult<Vec<T>> {
    let array: PyReadonlyArray1<T> = array.extract()?;
    Ok(memory::collect(array.as_array().iter().copied())?)
}

fn pairs(array: &PyReadonlyArray2<f64>) -> Result<Vec<[f64; 2]>> {
    let array = array.as_array();
    require!(array.ncols() == 2, "each piece of the density must have two values");
    memory::collect(array.outer_iter().map(|piece| [piece[0], piece[1]]))
}
