"""Timing, memory and printing for the suites."""

import gc
import json
import multiprocessing
import pickle
import re
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mixdist
import pandas as pd

# Runs once, and returns the seconds that it took.
Timer = Callable[[], float]
# A contender's seconds for all its turns, and for its first four if it is ours or a peer.
_BUDGET_SECONDS, _OUR_SECONDS, _PEER_SECONDS = 1.0, 60.0, 12.0


@dataclass
class RealTable:
    name: str
    frame: pd.DataFrame
    labels: pd.Series | None
    options: dict[str, Any]

    def complete(self) -> pd.DataFrame:
        return self.frame.dropna().reset_index(drop=True)


def blobs(n_rows: int, **options: Any) -> pd.DataFrame:
    return mixdist.make_mixed_blobs(n_rows, random_state=0, **options)[0]


def timer(call: Callable[[], Any], scale: float = 1.0) -> Timer:
    def run() -> float:
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        del result
        return seconds * scale

    return run


def race(*timers: Timer) -> list[float]:
    """Median seconds of each, ours first, in turns after a warm-up. Slow ones get fewer turns."""
    times: list[list[float]] = [[] for _ in timers]
    spent = [0.0] * len(timers)
    for turn in range(16):
        for number, run in enumerate(timers):
            at_first = _PEER_SECONDS if number else _OUR_SECONDS
            if spent[number] < (at_first if turn < 4 else _BUDGET_SECONDS):
                start = time.perf_counter()
                times[number].append(run())
                spent[number] += time.perf_counter() - start
    return [statistics.median(own[1:] or own) for own in times]


def shown(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 1 else (seconds * 1e3, "ms")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:#.3g} {unit}"


def times_as_long(theirs: float, ours: float) -> str:
    ratio = theirs / ours
    return f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2f}×" if ratio < 2 else f"{ratio:.1f}×"


def heading(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")


def line(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def comparisons() -> None:
    heading("Work", "mixdist", "Beside", "Its time", "Its time ÷ ours")


def compare(work: str, ours: Callable[[], Any], peers: dict[str, Timer]) -> None:
    own, *theirs = race(timer(ours), *peers.values())
    for number, (peer, seconds) in enumerate(zip(peers, theirs, strict=True)):
        line(
            *(("", "") if number else (work, shown(own))),
            peer,
            shown(seconds),
            times_as_long(seconds, own),
        )
    if not peers:
        line(work, shown(own), "", "", "")


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def _peak(call: Callable[[pd.DataFrame], Any], frame: pd.DataFrame) -> float:
    warnings.simplefilter("ignore")
    call(frame.head(2_000))
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    call(frame)
    return megabytes("VmHWM") - before


def peak_megabytes(call: Callable[[pd.DataFrame], Any], frame: pd.DataFrame) -> float:
    """How far a call raises the resident memory of a fresh process, output included. Linux only."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_peak, (call, frame))


class Bench:
    def __init__(self, old_mixdist: Path, data: Path | None, threads: int) -> None:
        self.threads, self.data, self._held = threads, data, None
        worker = [sys.executable, str(Path(__file__).with_name("old_mixdist.py")), str(old_mixdist)]
        self._worker = subprocess.Popen(worker, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self) -> Bench:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.communicate()

    def ask_old(
        self, expression: str, frame: pd.DataFrame, reply: bool = True
    ) -> tuple[float, Any]:
        """Evaluates `expression` on the frame `X` under mixdist 0.1.0: its time and its value."""
        fresh, self._held = frame is not self._held, frame
        pickle.dump((expression, frame if fresh else None, self.threads, reply), self._worker.stdin)
        self._worker.stdin.flush()
        return pickle.load(self._worker.stdout)

    def old(self, expression: str, frame: pd.DataFrame, scale: float = 1.0) -> Timer:
        return lambda: self.ask_old(expression, frame, reply=False)[0] * scale

    def tables(self, least_rows: int = 0, most_rows: int = 2**31) -> Iterator[RealTable]:
        paths = sorted(self.data.glob("*.csv*")) if self.data else []
        catalog = self.data / "catalog.json" if paths else None
        entries = json.loads(catalog.read_text()) if catalog and catalog.exists() else {}
        for path in paths:
            name, frame = path.name.split(".")[0], pd.read_csv(path)
            if not least_rows <= len(frame) <= most_rows:
                continue
            if (entry := entries.get(name)) is None:
                yield RealTable(name, frame, None, {})
                continue
            kinds = {column: kind for kind in ("numeric", "nominal") for column in entry[kind]}
            used = [column for column in frame if column in kinds or column in entry["ordinal"]]
            yield RealTable(
                name,
                frame[used],
                frame.get(entry["label"]),
                {"kinds": kinds, "ordinal": entry["ordinal"]},
            )
