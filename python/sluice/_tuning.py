"""A session's tuning file, in a form that can travel to another machine."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sluice._model_source import ModelBytes


class TuningFile:
    """Pickles name this class and its attributes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        path = Path(path).absolute()
        # The session says what is wrong with anything but a file.
        self._source = ModelBytes(path.read_bytes(), path) if path.is_file() else path

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        source = self._source
        found = source if isinstance(source, Path) else source.path_or_contents()
        if isinstance(found, Path):
            yield found
            return
        with tempfile.NamedTemporaryFile(prefix="unpickled-tuning-") as copy:
            copy.write(found)
            copy.flush()
            yield Path(copy.name)
