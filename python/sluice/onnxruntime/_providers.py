"""Execution providers, of which there is one."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

CPU = "CPUExecutionProvider"

Providers: TypeAlias = Sequence[str | tuple[str, Mapping[Any, Any]]]
ProviderOptions: TypeAlias = Sequence[Mapping[Any, Any]]


def get_available_providers() -> list[str]:
    return [CPU]


def get_all_providers() -> list[str]:
    return [CPU]


def check_providers(providers: Providers | None, options: ProviderOptions | None) -> None:
    """The list is one of preferences, so any other provider falls back to the CPU.

    The CPU's own options are for ONNX Runtime's allocator, and cannot matter here.
    """
    if providers is None:
        return
    if isinstance(providers, str):
        providers = [providers]
    if options is not None and len(options) != len(providers):
        raise ValueError(
            f"there are {len(providers)} providers and {len(options)} provider_options: "
            "expected as many of each"
        )
    for provider in providers:
        match provider:
            case str(name) | (str(name), Mapping()):
                if name != CPU:
                    message = f"Specified provider '{name}' is not available: Sluice uses '{CPU}'"
                    warnings.warn(message, stacklevel=3)
            case _:
                raise ValueError(f"a provider is {provider!r}: expected a name, or (name, dict)")
