"""What belongs to the process rather than to a session."""

from dataclasses import dataclass

from sluice import _core


@dataclass(frozen=True)
class Info:
    variant: str
    onednn: bool  # For a session that does not choose.
    onednn_reason: str
    threading: str  # "openmp" or "threadpool".
    budget: int
    budget_source: str
    isa: str  # Of the stock kernels.
    cpu_class: str = ""  # Whose rates place the steps.


def info() -> Info:
    """How the package was built, and what it would do here."""
    return Info(**_core.info())


def configure_threads(
    budget: int | None = None,
    *,
    spin_us: int | None = None,
    parallel_threshold_ns: int | None = None,
) -> None:
    """Replaces the process's thread settings. Those left out come from the environment.

    Raises RuntimeError while any session is alive.
    """
    _core.configure_threads(budget, spin_us, parallel_threshold_ns)
