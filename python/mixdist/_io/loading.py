"""Opening a saved model."""

import os
from typing import Any

from .._typing import Path
from . import archive, registry


def load(path: Path) -> Any:
    """Open a file that `save` wrote, in this version or an earlier one.

    Loading runs no code from the file.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    The fitted metric, index or estimator, of the class that was saved.

    Raises
    ------
    ValueError
        If the file is truncated, damaged, foreign, or from a newer version.

    Examples
    --------
    >>> table, _ = mixdist.make_mixed_blobs(random_state=0)
    >>> mixdist.MixedMetric("equal").fit(table).save("metric.mixdist")
    >>> mixdist.load("metric.mixdist")
    MixedMetric(weights='equal')
    """
    with open(path, "rb") as file:
        try:
            return registry.build(archive.read(file))
        except archive.NewerFile as newer:
            raise ValueError(
                f"{os.fspath(path)!r} has format version {newer}, and this mixdist reads up to "
                f"{archive.VERSION}; upgrade mixdist"
            ) from None
        except MemoryError as error:
            size = f"{os.fstat(file.fileno()).st_size / 1e6:,.1f} MB"
            raise MemoryError(
                f"opening {os.fspath(path)!r}, of {size}, takes more memory than is available; "
                "a model that is saved without its rows is small"
            ) from error
        # A damaged file can make any layer fail in its own way.
        except Exception as error:
            raise ValueError(
                f"{os.fspath(path)!r} is not a mixdist model, or is truncated or damaged: {error}"
            ) from error
