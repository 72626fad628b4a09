"""Answers importlib.metadata.version("onnxruntime"), which libraries ask before they import it."""

import importlib.metadata
import os
from pathlib import Path
from typing import Any

from sluice.onnxruntime._process import API_VERSION


class _Distribution(importlib.metadata.Distribution):
    def read_text(self, filename: str) -> str | None:
        metadata = f"Metadata-Version: 2.1\nName: onnxruntime\nVersion: {API_VERSION}\n"
        return metadata if filename == "METADATA" else None

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return Path(__file__).parent.parent / path


class DistributionFinder(importlib.metadata.DistributionFinder):
    def find_spec(self, *_: Any, **__: Any) -> None:
        """The modules are all in sys.modules already."""

    def find_distributions(self, context: Any = None) -> list[importlib.metadata.Distribution]:
        """Only when asked by name: a list of what is installed should stay true."""
        return [_Distribution()] if context and context.name == "onnxruntime" else []
