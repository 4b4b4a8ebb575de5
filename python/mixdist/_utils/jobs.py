"""The threads and the progress bar of one call into the core."""

import functools
import importlib.util
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from .. import _core
from . import arguments
from .messages import brief

_QUIET_SECONDS = 2.0
_cores = functools.cache(_core.cores)


def thread_count(n_jobs: Any) -> int:
    """None is every core, within the usual variables; negative numbers count as in joblib."""
    if n_jobs is None:
        caps = (
            os.environ.get(name, "").split(",")[0].strip()
            for name in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS")
        )
        return min([_cores(), *(int(cap) for cap in caps if cap.isdecimal() and int(cap) > 0)])
    count = arguments.whole("n_jobs", n_jobs, -4096, 4096)
    if count == 0:
        raise ValueError("n_jobs=0 has no meaning; use None for every core")
    return count if count > 0 else max(1, _cores() + 1 + count)


class _Bar:
    """Makes a tqdm bar once a call has taken long enough to need one."""

    def __init__(self, title: str, forced: bool) -> None:
        self._title = title
        self._due = time.monotonic() + (0.0 if forced else _QUIET_SECONDS)
        self._bar: Any = None

    def __call__(self, share: float) -> None:
        if self._bar is None and time.monotonic() >= self._due:
            from tqdm.auto import tqdm

            layout = "{l_bar}{bar}| {elapsed}<{remaining}"
            self._bar = tqdm(
                desc=self._title, total=1.0, initial=share, leave=False, bar_format=layout
            )
        if self._bar is not None:
            self._bar.update(share - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@functools.cache
def _has_tqdm() -> bool:
    return importlib.util.find_spec("tqdm") is not None


def _is_watched() -> bool:
    in_terminal = getattr(sys.stderr, "isatty", lambda: False)()
    return (in_terminal or "ipykernel" in sys.modules) and _has_tqdm()


@contextmanager
def progress_bar(title: str, progress: Any) -> Iterator[Callable[[float], None] | None]:
    """A function that takes the finished share, or None if nothing is to be shown."""
    if not isinstance(progress, bool) and not (isinstance(progress, str) and progress == "auto"):
        raise ValueError(f"progress must be 'auto', True or False, got progress={brief(progress)}")
    if progress is True or (progress == "auto" and _is_watched()):
        with closing(_Bar(title, forced=progress is True)) as bar:
            yield bar
    else:
        yield None


@contextmanager
def running(title: str, n_jobs: Any = None, progress: Any = "auto") -> Iterator[_core.Job]:
    with progress_bar(title, progress) as bar:
        yield _core.Job(thread_count(n_jobs), os.environ.get("MIXDIST_SIMD") or None, bar)
