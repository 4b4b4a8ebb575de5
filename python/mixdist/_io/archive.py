"""The file that `save` writes: a ZIP archive of one JSON document and raw arrays."""

from __future__ import annotations

import json
import os
import shutil
import uuid
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from .._base import Estimator
from .._utils.messages import brief
from . import codec

FORMAT = "mixdist"
VERSION = 1
_MANIFEST = "model.json"


class Saveable(Estimator):
    """An estimator whose fitted state is a mapping of values that `_values` knows."""

    def _state(self) -> dict[str, Any]:
        raise NotImplementedError

    def _restore(self, state: dict[str, Any]) -> None:
        raise NotImplementedError

    def _as_part(self) -> Saveable:
        """What is saved of this object as another one's argument."""
        return self

    @staticmethod
    def _write(path: Any, model: Saveable) -> None:
        writer = codec.Writer(_described)
        document = {"format": FORMAT, "version": VERSION, "model": writer.encode(model)}
        target = Path(os.path.realpath(path))
        # Beside the target, so that the rename is atomic and a failure leaves the old file whole.
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                _pack(file, document, writer)
            os.replace(draft, target)
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
        finally:
            draft.unlink(missing_ok=True)


def _pack(file: IO[bytes], document: dict[str, Any], writer: codec.Writer) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(document, allow_nan=False))
        for number, array in enumerate(writer.arrays):
            archive.writestr(zipfile.ZipInfo(f"arrays/{number}"), array.tobytes())
    file.flush()
    os.fsync(file.fileno())


def _described(value: Any) -> tuple[str, Any]:
    if isinstance(value, (np.random.Generator, np.random.RandomState)):
        return "generator", None
    if not isinstance(value, Saveable):
        raise TypeError(
            f"cannot save {brief(value)} of type {type(value).__name__}: a saved file holds no "
            "code, so functions and objects of your own classes cannot go in. Use text or numbers "
            "as labels and levels, or use pickle"
        )
    params = {
        name: param._as_part() if isinstance(param, Saveable) else param
        for name, param in value.get_params(deep=False).items()
    }
    name = next(
        cls.__name__ for cls in type(value).__mro__ if cls.__module__.startswith("mixdist.")
    )
    return "estimator", [
        name,
        params,
        value._state() if value.__sklearn_is_fitted__() else None,
        value.__dict__.get("_sklearn_output_config"),
    ]


def read(path: Any, classes: Sequence[type[Saveable]]) -> Any:
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _unpack(archive, classes)
        except _NewerFile as newer:
            raise ValueError(
                f"{os.fspath(path)!r} has format version {newer}, and this mixdist reads up to "
                f"{VERSION}; upgrade mixdist"
            ) from None
        # A damaged file can make any layer fail in its own way.
        except Exception as error:
            raise ValueError(
                f"{os.fspath(path)!r} is not a mixdist model, or is truncated or damaged: {error}"
            ) from error


class _NewerFile(Exception):
    pass


def _unpack(archive: zipfile.ZipFile, classes: Sequence[type[Saveable]]) -> Any:
    # Nothing is compressed, so a small file cannot unpack to fill the memory.
    if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
        raise ValueError("it has compressed members")
    document = json.loads(archive.read(_MANIFEST))
    if (
        document["format"] != FORMAT
        or type(document["version"]) is not int
        or document["version"] < 1
    ):
        raise ValueError("its format is unknown")
    if document["version"] > VERSION:
        raise _NewerFile(document["version"])
    unread = set(archive.namelist())

    def array_bytes(number: int) -> bytes:
        unread.remove(f"arrays/{number}")
        return archive.read(f"arrays/{number}")

    def estimator(parts: Any) -> Saveable:
        name, params, state, output = parts
        model = {cls.__name__: cls for cls in classes}[name](**params)
        if state is not None:
            model._restore(state)
        if output is not None:
            model.set_output(**output)  # type: ignore[attr-defined]
        return model

    model = codec.decode(
        document["model"], array_bytes, {"estimator": estimator, "generator": lambda _: None}
    )
    if not isinstance(model, Saveable) or not model.__sklearn_is_fitted__():
        raise ValueError("it holds no fitted model")
    return model
