"""An audience: the candidates that resemble some seeds more than the other candidates do."""

from dataclasses import replace

import numpy as np
import pandas as pd

from .. import _core
from .._metric.metric_argument import fitted_for
from .._metric.mixed_metric import MixedMetric
from .._metric.row_index import RowIndex
from .._metric.supervised import Targets
from .._schema.schema import Rows
from .._table.frames import as_frame
from .._table.joining import stacked
from .._typing import Floats, Integers, Mask, Seed, TableLike
from .._utils import arguments
from .._utils.messages import warn

# The candidates that stand against the seeds: at least so many, and so many for each seed.
_BACKGROUND = 2_000, 4
_VOTERS = 30


def lookalikes(
    seeds: TableLike,
    candidates: TableLike,
    n: int | None = None,
    *,
    metric: MixedMetric | None = None,
    random_state: Seed = None,
) -> pd.DataFrame:
    """The candidates that most resemble the seeds, as opposed to the other candidates.

    It learns which columns set the seeds apart from a sample of the candidates. Each candidate's
    nearest rows among both then vote, and never the candidate itself.

    Parameters
    ----------
    seeds : table
        Rows of the kind that you want more of, such as your best customers.
    candidates : table
        With the seeds' columns. If both are pandas frames, a candidate that has a seed's index
        label is that seed, and is left out.
    n : int, optional
        How many to return; all by default.
    metric : MixedMetric, optional
        By default `MixedMetric("supervised", missing="expected")`. A fitted one is used as it is.
    random_state : int or generator, optional
        Draws the sample.

    Returns
    -------
    DataFrame
        Best first, under the candidates' index labels. `score` is the seeds' share of the vote,
        which ranks the candidates but is no probability. `nearest_seed` is a seed's label.

    Examples
    --------
    >>> table, groups = mixdist.make_mixed_blobs(2_000, random_state=0)
    >>> audience = mixdist.lookalikes(table[groups == 0].head(50), table, 100, random_state=0)
    >>> float((groups[audience.index] == 0).mean())
    1.0
    """
    most = None if n is None else arguments.whole("n", n)
    random = np.random.default_rng(arguments.seed(random_state))
    known, pool = as_frame(seeds), as_frame(candidates)
    are_labelled = all(isinstance(table, pd.DataFrame) for table in (seeds, candidates))
    others = _not_seeds(seeds, candidates) if are_labelled else np.arange(len(pool))
    if len(known) == 0 or len(others) == 0:
        raise ValueError(
            f"lookalikes needs seeds and other candidates, got {len(known):,} and {len(others):,}. "
            "A candidate with a seed's index label counts as that seed"
        )
    size = min(len(others), max(_BACKGROUND[0], _BACKGROUND[1] * len(known)))
    sampled = np.sort(random.choice(others, size, replace=False))
    table = stacked(known, pool.take(sampled), "the seeds")
    is_seed = np.arange(len(table))[None] < len(known)
    default = MixedMetric("supervised", missing="expected")
    metric, rows = fitted_for(metric, table, default, Targets(is_seed.astype(float), [True]))
    voters = RowIndex(metric._fitted, rows)
    queries = voters.encode(pool, "the seeds")
    with metric._running("lookalikes") as job:
        scores, left_out = _shares(voters, is_seed, queries, job)
        scores[sampled] = left_out[len(known) :]
        scores[voters.blank(queries)] = 0
        if most is not None and most < len(others):
            others = others[scores[others] >= np.partition(scores[others], -most)[-most]]
        # However empty a seed is, it may be the only one.
        own = RowIndex(replace(voters.metric, least_filled=0.0), rows.take(slice(len(known))))
        distances, nearest = own.nearest(queries.take(others), 1, job)
    order = np.lexsort((distances[:, 0], -scores[others]))[:most]
    found = pd.Series(known.index.to_flat_index()).reindex(nearest[order, 0]).array
    best = others[order]
    return pd.DataFrame({"score": scores[best], "nearest_seed": found}, pool.index.take(best))


def _shares(voters: RowIndex, is_seed: Mask, queries: Rows, job: _core.Job) -> list[Floats]:
    """The seeds' share of the soft vote on each query, and on each voter without itself."""
    cells = voters.rows.cells
    core = _core.Voters(
        voters.metric.core, cells, voters.eligible, is_seed.astype(float), 2, False, job
    )
    vote = {"k": _VOTERS, "weights": "soft", "bandwidth": core.bandwidth(cells, _VOTERS, job)}
    questions = {"rows": queries.cells, "own": False}, {"rows": cells, "own": True}
    return [np.nan_to_num(core.poll({**own, **vote}, False, job)[:, 1]) for own in questions]


def _not_seeds(seeds: pd.DataFrame, candidates: pd.DataFrame) -> Integers:
    is_seed = candidates.index.to_flat_index().isin(seeds.index.to_flat_index())
    count_rows = all(frame.index.equals(pd.RangeIndex(len(frame))) for frame in (seeds, candidates))
    if count_rows and not seeds.iloc[: len(candidates)].equals(candidates.iloc[: len(seeds)]):
        warn(
            f"the first {is_seed.sum():,} candidates are left out, as both tables are labelled 0, "
            "1, 2, … and so they count as the seeds; if they are other rows, give the tables "
            "labels that differ"
        )
    return np.flatnonzero(~is_seed)
