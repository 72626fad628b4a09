"""Where a session's model came from, in a form that can travel to another machine."""

import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None


class ModelBytes:
    """Released pickles name this class, its arguments and its attributes."""

    def __init__(self, contents: bytes, origin: Path | None = None) -> None:
        self._contents = contents
        self._origin = origin

    def path_or_contents(self) -> Path | bytes:
        # Where this machine has the original, any external weights are beside it.
        return self._origin if self._origin and self._is_in(self._origin) else self._contents

    def _is_in(self, path: Path) -> bool:
        with suppress(OSError):
            return path.is_file() and path.read_bytes() == self._contents
        return False


class ModelFile:
    """Holds no copy of the model. It is read again for pickling, and unpickles as ModelBytes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).absolute()
        self._stamp = _stamp(self._path)

    def path_or_contents(self) -> Path | bytes:
        return self._path

    def __reduce__(self) -> tuple[Any, ...]:
        if _stamp(self._path) != self._stamp:
            raise pickle.PicklingError(f"'{self._path}' has changed since the session loaded it")
        return ModelBytes, (self._path.read_bytes(), self._path)


ModelSource: TypeAlias = ModelBytes | ModelFile
