"""Classes predicted from the nearest rows."""

from typing import Any

import numpy as np

from .._base import saveable
from .._io.saved import require_sound
from .._typing import Array, Floats, Integers, TableLike
from .._utils import arguments
from . import targets
from .predictor import Predictor

# A class that no neighbour has is unlikely, but not impossible.
_RESERVE = 0.01


@saveable
class KNeighborsClassifier(Predictor):
    """Predicts a class by the vote of the nearest fitted rows.

    Every row that ties with the last neighbour votes too, so their order decides nothing. A row
    that is blank or has no neighbour gets the classes' overall shares.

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
    classes_ : ndarray
        Or a list of them, with several outputs.
    metric_ : MixedMetric
    bandwidth_ : float or None
        Of a soft vote: the one that best predicts the fitted rows, each without itself.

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

    def _decoded(self, targets: Floats) -> list[Array]:
        codes = targets.astype(np.int64) - self._starts()[:, None]
        return [classes[own] for classes, own in zip(self._classes, codes, strict=True)]

    def _starts(self) -> Integers:
        """Each output's first code."""
        self._require_fit()
        return np.cumsum([0, *map(len, self._classes[:-1])])

    def predict_proba(self, X: TableLike) -> Floats | list[Floats]:
        """Each class's share of the vote. A soft vote spreads 1% evenly, so that no share is 0.

        Parameters
        ----------
        X : table or None
            None is the fitted rows, each without itself.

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
        if self.weights == "soft":
            for own in shares:
                own *= 1 - _RESERVE
                own += _RESERVE / own.shape[1]
        return shares[0] if len(shares) == 1 else shares

    def predict(self, X: TableLike) -> Array:
        """The class with the most votes, or of several, that of the nearest neighbour.

        Parameters
        ----------
        X : table or None
            None is the fitted rows, each without itself.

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
        found = self._decoded(self._poll(X, commonest, elects=True).T)
        return found[0] if len(found) == 1 else np.column_stack(found)

    def score(self, X: TableLike, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are predicted right, in every output.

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
