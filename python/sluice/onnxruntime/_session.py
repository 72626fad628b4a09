"""InferenceSession."""

import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sluice import _core
from sluice._declarations import ModelMetadata
from sluice._session import Session
from sluice._types import Array
from sluice.onnxruntime import _errors
from sluice.onnxruntime._binding import IOBinding
from sluice.onnxruntime._options import RunOptions, SessionOptions, keywords_for_sluice
from sluice.onnxruntime._profile import Profile
from sluice.onnxruntime._providers import CPU, ProviderOptions, Providers, check_providers
from sluice.onnxruntime._signature import NodeArg, Signature
from sluice.onnxruntime._values import OrtValue


class InferenceSession:
    """A loaded model. Any number of threads may run it at once."""

    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: ProviderOptions | None = None,
        **kwargs: Any,
    ) -> None:
        """Like ONNX Runtime, it ignores other keywords, such as `disabled_optimizers`."""
        if not isinstance(path_or_bytes, str | os.PathLike | bytes):
            found = type(path_or_bytes).__name__
            raise TypeError(f"the model is a {found}: expected a path or bytes")
        if not isinstance(sess_options, SessionOptions | None):
            raise TypeError(f"sess_options is {sess_options!r}: expected a SessionOptions")
        if kwargs.get("read_config_from_model"):
            raise _errors.cannot_honour("read_config_from_model", "give those options in code")
        check_providers(providers, provider_options)
        options = self._options = (sess_options or SessionOptions())._snapshot()
        keywords = keywords_for_sluice(options)
        self._profile = Profile(options.profile_file_prefix) if options.enable_profiling else None
        self._profiling_start_ns = self._profile.start_ns if self._profile else 0
        try:
            self._session = Session(path_or_bytes, **keywords)
        except _errors.SLUICE_ERRORS as error:
            raise _errors.of_loading(error) from None
        self._signature = Signature(self._session, options._sizes, options._initializers)
        # Some libraries read these two, private though they are.
        self._model_bytes = path_or_bytes if isinstance(path_or_bytes, bytes) else None
        self._model_path = None if isinstance(path_or_bytes, bytes) else os.fspath(path_or_bytes)
        if self._profile:
            self._profile.add_loading()

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """Returns the named outputs, or all. A list takes the type of the input that it feeds."""
        if not output_names:
            return self._run(input_feed, run_options)
        indices = self._signature.output_indices(output_names)
        values = self._run(input_feed, run_options)
        return [values[index] for index in indices]

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        indices = self._signature.output_indices(output_names)
        values = self._run(input_dict_ort_values, run_options)
        return [self._signature.wrap_output(index, values[index]) for index in indices]

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Any], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Another thread calls callback(outputs, user_data, error). An empty error is success."""
        feeds = self._signature.feeds(input_feed)

        def run_and_report() -> None:
            try:
                outputs = self.run(output_names, feeds, run_options)
            except Exception as error:
                callback([], user_data, str(error))
            else:
                callback(outputs, user_data, "")

        threading.Thread(target=run_and_report).start()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if iobinding._session is not self:
            raise ValueError("the IOBinding belongs to another session")
        iobinding._run(run_options)

    def get_inputs(self) -> list[NodeArg]:
        return [*self._signature.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [*self._signature.outputs]

    def get_overridable_initializers(self) -> list[NodeArg]:
        return [*self._signature.weights]

    def get_modelmeta(self) -> ModelMetadata:
        return self._session.get_modelmeta()

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return [CPU]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {CPU: {}}

    def set_providers(
        self, providers: Providers | None = None, provider_options: ProviderOptions | None = None
    ) -> None:
        check_providers(providers, provider_options)

    def disable_fallback(self) -> None:
        """There is no other provider to fall back from."""

    def enable_fallback(self) -> None:
        """There is no other provider to fall back from."""

    def end_profiling(self) -> str:
        """Writes the profile and returns its path, which is empty if there is none."""
        profile, self._profile = self._profile, None
        return profile.write() if profile else ""

    def get_profiling_start_time_ns(self) -> int:
        return self._profiling_start_ns

    def _run(
        self,
        given: Mapping[str, Any],
        options: RunOptions | None,
        buffers: dict[str, Array] | None = None,
    ) -> list[Any]:
        """Returns every output."""
        if options is not None and not isinstance(options, RunOptions):
            raise TypeError(f"run_options is {options!r}: expected a RunOptions")
        feeds = self._signature.feeds(given)
        stop = options._stop if options else None
        profile = self._profile
        steps: list[_core._TimedStep] = []
        start = time.monotonic()
        try:
            values = self._session._session.run(
                feeds, None, buffers, stop, steps if profile else None
            )
        except (TypeError, *_errors.SLUICE_ERRORS) as error:
            raise self._failure(error, feeds, stop) from None
        if profile:
            profile.add_run(start, steps)
        if options and options._gives_memory_back:
            self._session.trim()
        return values

    def _failure(
        self, error: Exception, feeds: Mapping[str, Any], stop: _core.StopSource | None
    ) -> Exception:
        if missing := self._signature.missing_from(feeds):
            return ValueError(
                f"Required inputs ({missing}) are missing from input feed ({[*feeds]})."
            )
        if stop and stop.stop_requested():
            return _errors.Fail("Exiting due to terminate flag being set to true.")
        if isinstance(error, TypeError):  # A value that is no array of a type that ONNX has.
            return RuntimeError(str(error))
        return _errors.of_running(error)
