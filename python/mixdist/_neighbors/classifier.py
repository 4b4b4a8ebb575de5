"""Classes predicted from the nearest rows."""

from typing import Any

import numpy as np

from .._base import saveable
from .._io.saved import require_sound
from .._typing import Array, Floats, Integers, TableLike
from .._utils import arguments
from . import targets
from .predictor import Predictor


@saveable
class KNeighborsClassifier(Predictor):
    """Predicts a class by the vote of the nearest fitted rows.

    Every row that ties with the last neighbour votes too, so their order decides nothing. A row
    that is blank or has no neighbour gets the classes' overall shares.

    Parameters
    ----------
    n_neighbors : int, default 5
    weights : {"uniform", "distance"}
        With "distance", a vote counts by the inverse of its distance.
    metric : MixedMetric, optional
        Balanced weights with `missing="expected"` by default. It is never modified.
    n_jobs, progress
        As for `MixedMetric`; by default the metric's own.

    Attributes
    ----------
    classes_ : ndarray
        Or a list of them, with several outputs.
    metric_ : MixedMetric

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
    >>> model = mixdist.KNeighborsClassifier(1).fit(table, ["left", "left", "stayed"])
    >>> model.predict({"age": 50, "plan": "paid"}).tolist()
    ['stayed']
    """

    _estimator_kind = "classifier"
    # By output.
    _classes: list[Array]

    @property
    def classes_(self) -> Any:
        self._require_fit()
        return self._classes[0] if len(self._classes) == 1 else self._classes

    @property
    def _n_classes(self) -> int:
        return sum(map(len, self._classes))

    def _learn_targets(self, y: Array) -> None:
        self._classes, codes = targets.classes_of(y)
        self._targets = codes.astype(np.float64)
        self._prior = np.bincount(codes.ravel()) / len(y)

    def _starts(self) -> Integers:
        """Each output's first code."""
        self._require_fit()
        return np.cumsum([0, *map(len, self._classes[:-1])])

    def predict_proba(self, X: TableLike) -> Floats | list[Floats]:
        """Each class's share of the vote.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray of shape (rows, classes)
            Or a list of them, with several outputs.

        Examples
        --------
        >>> model = mixdist.KNeighborsClassifier(1).fit({"age": [20.0, 30.0, 60.0]}, [0, 1, 1])
        >>> model.predict_proba({"age": 25})
        array([[0.5, 0.5]])
        """
        starts = self._starts()
        shares = np.split(self._poll(X, self._prior), starts[1:], axis=1)
        return shares[0] if len(shares) == 1 else shares

    def predict(self, X: TableLike) -> Array:
        """The class with the most votes, or of several, that of the nearest neighbour.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray of shape (rows,)
            Or (rows, outputs), with several outputs.

        Examples
        --------
        >>> model = mixdist.KNeighborsClassifier(1).fit({"age": [20.0, 30.0, 60.0]}, [0, 1, 1])
        >>> model.predict({"age": [21, 50]})
        array([0, 1])
        """
        starts = self._starts()
        commonest = starts + np.array([own.argmax() for own in np.split(self._prior, starts[1:])])
        winners = (self._poll(X, commonest, elects=True).astype(np.int64) - starts).T
        found = [classes[own] for classes, own in zip(self._classes, winners, strict=True)]
        return found[0] if len(found) == 1 else np.column_stack(found)

    def score(self, X: TableLike, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are predicted right, in every output.

        Parameters
        ----------
        X : table
        y : as for `fit`
        sample_weight : sequence of float, optional

        Returns
        -------
        float

        Examples
        --------
        >>> model = mixdist.KNeighborsClassifier(1).fit({"age": [20.0, 30.0, 60.0]}, [0, 1, 1])
        >>> model.score({"age": [21, 50]}, [0, 0])
        0.5
        """
        found, truth = targets.side_by_side(self.predict(X), y)
        weights = arguments.row_weights(sample_weight, len(found))
        return float(np.average((found == truth).all(axis=1), weights=weights))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_label=True)
        return tags

    def _state(self) -> dict[str, Any]:
        kinds = [classes.dtype.kind for classes in self._classes]
        return {
            **super()._state(),
            "classes": self._classes,
            "text": [kind == "U" for kind in kinds],
        }

    def _restore(self, state: dict[str, Any]) -> None:
        saved = zip(state["classes"], state["text"], strict=True)
        self._classes = [classes.astype(str) if is_text else classes for classes, is_text in saved]
        require_sound(
            self._classes and all(c.ndim == 1 and len(c) for c in self._classes), "classes"
        )
        super()._restore(state)
