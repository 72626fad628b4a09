"""Puts this package in ONNX Runtime's place."""

import sys

_OURS = "sluice.onnxruntime"
_THEIRS = "onnxruntime"


def install() -> None:
    """Makes `import onnxruntime` give this package, in this process. A second call does nothing.

    Raises RuntimeError if ONNX Runtime has been imported, since whatever imported it would keep it.
    """
    present = sys.modules.get(_THEIRS)
    if present is sys.modules[_OURS]:
        return
    if present is not None:
        raise RuntimeError(
            f"{_THEIRS} is already imported, from {getattr(present, '__file__', 'elsewhere')}: "
            f"call {_OURS}.install() before importing anything that uses it"
        )
    # Not above, as importlib.metadata is slow to import.
    from sluice.onnxruntime._distribution import DistributionFinder

    sys.meta_path.insert(0, DistributionFinder())
    for name, module in [*sys.modules.items()]:
        if name == _OURS or name.startswith(f"{_OURS}."):
            sys.modules[_THEIRS + name.removeprefix(_OURS)] = module
