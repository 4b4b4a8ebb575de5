"""The file that `save` writes: a ZIP archive of one JSON document and raw arrays."""

import errno
import json
import os
import shutil
import uuid
import zipfile
from pathlib import Path
from typing import IO, Any

from . import codec, version1, version2
from .saved import Saved

FORMAT = "mixdist"
VERSION = 3
_MANIFEST = "model.json"
# Each takes a model from its version to the next.
_MIGRATIONS = {1: version1.migrate, 2: version2.migrate}


class NewerFile(Exception):
    """Its argument is the file's version."""


def write(path: Any, model: Saved) -> None:
    writer = codec.Writer()
    document = {"format": FORMAT, "version": VERSION, "model": writer.encode(model)}
    target = Path(os.path.realpath(path))
    # Beside the target, so that the rename is atomic and a failure leaves the old file whole.
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        _require_replaceable(target)
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            _pack(file, document, writer)
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _require_replaceable(target: Path) -> None:
    """A rename asks only the folder, so it would replace what may not be written to."""
    if target.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "Not a regular file")
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise OSError(errno.EACCES, "The file is read-only")


def _pack(file: IO[bytes], document: dict[str, Any], writer: codec.Writer) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(document, allow_nan=False))
        for number, array in enumerate(writer.arrays):
            archive.writestr(zipfile.ZipInfo(f"arrays/{number}"), array.tobytes())
    file.flush()
    os.fsync(file.fileno())


def read(file: IO[bytes]) -> Saved:
    """The model as plain data of the current version."""
    with zipfile.ZipFile(file) as archive:
        # Nothing is compressed, so a small file cannot unpack to fill the memory.
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise ValueError("it has compressed members")
        document = json.loads(archive.read(_MANIFEST))
        version = document["version"]
        if document["format"] != FORMAT or type(version) is not int or version < 1:
            raise ValueError("its format is unknown")
        if version > VERSION:
            raise NewerFile(version)
        unread = set(archive.namelist())

        def array_bytes(number: int) -> bytes:
            unread.remove(f"arrays/{number}")
            return archive.read(f"arrays/{number}")

        model = codec.decode(document["model"], array_bytes)
    if not isinstance(model, Saved) or model.state is None:
        raise ValueError("it holds no fitted model")
    for step in range(version, VERSION):
        model = _MIGRATIONS[step](model)
    return model
