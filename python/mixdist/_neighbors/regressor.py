"""Numbers predicted from the nearest rows."""

from typing import Any

import numpy as np

from .._base import saveable
from .._typing import Array, Floats, TableLike
from .._utils import arguments
from . import targets
from .predictor import Predictor


@saveable
class KNeighborsRegressor(Predictor):
    """Predicts a number as the mean over the nearest fitted rows.

    Every row that ties with the last neighbour counts too, so their order decides nothing. A row
    that is blank or has no neighbour gets the overall mean.

    Parameters
    ----------
    n_neighbors : int, default 30
        A smaller table uses all its rows.
    weights : {"soft", "uniform", "distance"}
        A neighbour counts exp(-distance / `bandwidth_`), 1, or the inverse of its distance.
    metric : MixedMetric, optional
        By default `MixedMetric("supervised", missing="expected")`, which learns from `y` how much
        each column counts. It is never modified.
    n_jobs, progress
        As for `MixedMetric`; by default the metric's own.

    Attributes
    ----------
    metric_ : MixedMetric
    bandwidth_ : float or None
        Of a soft vote: the one that best predicts the fitted rows, each without itself.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
    >>> model = mixdist.KNeighborsRegressor(2, weights="uniform").fit(table, [10.0, 20.0, 90.0])
    >>> model.predict({"age": 25, "plan": "free"})
    array([15.])
    """

    _estimator_kind = "regressor"

    def _learn_targets(self, y: Array) -> None:
        self._targets = np.array(targets.numbers_of(y).T, order="C")
        # Sorted, so that not even the last bit follows the order of the rows.
        self._prior = np.sort(self._targets).mean(axis=1)

    def predict(self, X: TableLike) -> Floats:
        """The mean target of each row's neighbours.

        Parameters
        ----------
        X : table or None
            None is the fitted rows, each without itself.

        Returns
        -------
        ndarray of shape (rows,)
            Or (rows, outputs), if y had two dimensions.

        Examples
        --------
        >>> model = mixdist.KNeighborsRegressor(1).fit({"age": [20.0, 30.0, 60.0]}, [1, 2, 6])
        >>> model.predict({"age": [25, 50]})
        array([1.5, 6. ])
        """
        self._require_fit()
        means = self._poll(X, self._prior)
        return means[:, 0] if self._flat else means

    def score(self, X: TableLike, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination, R², averaged over the outputs.

        Parameters
        ----------
        X : table or None
            None is the fitted rows, each without itself.
        y : as for `fit`
        sample_weight : sequence of float, optional

        Returns
        -------
        float

        Examples
        --------
        >>> model = mixdist.KNeighborsRegressor(1).fit({"age": [20.0, 30.0, 60.0]}, [1, 2, 6])
        >>> model.score({"age": [21, 50]}, [2, 6])
        0.875
        """
        found, truth = targets.side_by_side(self.predict(X), y)
        truth, weights = targets.numbers_of(truth), arguments.row_weights(sample_weight, len(found))
        errors, spreads = (
            np.average((truth - guess) ** 2, axis=0, weights=weights)
            for guess in (found, np.average(truth, axis=0, weights=weights))
        )
        # As in scikit-learn, a constant target scores 1 if it is met and 0 if not.
        missed = np.divide(errors, spreads, out=np.sign(errors), where=spreads > 0)
        return float(1 - missed.mean())

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        tags.regressor_tags = RegressorTags()
        return tags
