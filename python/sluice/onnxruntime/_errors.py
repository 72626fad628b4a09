"""ONNX Runtime's exceptions, and which of them each of Sluice's becomes."""

from typing import ClassVar


class _StatusError(Exception):
    """Prints as ONNX Runtime's do, since programs search the text."""

    _status: ClassVar[str]

    def __str__(self) -> str:
        return f"[ONNXRuntimeError] : {self._status} : {super().__str__()}"


class Fail(_StatusError):
    _status = "1 : FAIL"


class InvalidArgument(_StatusError):
    _status = "2 : INVALID_ARGUMENT"


class NoSuchFile(_StatusError):
    _status = "3 : NO_SUCHFILE"


class RuntimeException(_StatusError):
    _status = "6 : RUNTIME_EXCEPTION"


class InvalidProtobuf(_StatusError):
    _status = "7 : INVALID_PROTOBUF"


class NotImplemented(_StatusError):
    _status = "9 : NOT_IMPLEMENTED"


class InvalidGraph(_StatusError):
    _status = "10 : INVALID_GRAPH"


# Sluice has no cause to raise these, but an `except` clause may name them.
class DeviceReset(Exception): ...


class EngineError(Exception): ...


class EPFail(Exception): ...


class ModelLoadCanceled(Exception): ...


class ModelLoaded(Exception): ...


class ModelRequiresCompilation(Exception): ...


class NoModel(Exception): ...


class NotFound(Exception): ...


# For each of these three causes, ONNX Runtime's class depends on the op. Ours is all of those, so
# that the handler which a program has for its own model still catches it.
class BadGraph(InvalidGraph, Fail, InvalidArgument):
    """The file is ONNX, but breaks its rules."""


class Unsupported(NotImplemented, InvalidGraph, Fail):
    """The model or an option needs what Sluice lacks."""


class NodeFailure(Fail, InvalidArgument, RuntimeException):
    """A node cannot take the shapes or the values that reached it."""


SLUICE_ERRORS = (ValueError, RuntimeError, OSError, MemoryError)

# Sluice has one status for all bad input, so only its words tell these from the rest.
_NOT_PROTOBUF = ("not an ONNX model", "expected an ONNX model", "it is a directory")
_BAD_FEEDS = ("the input '", "the model has no ", "the buffer for ")


def of_loading(error: Exception) -> Exception:
    message = str(error)
    match error:
        case FileNotFoundError():
            return NoSuchFile(message)
        case NotImplementedError():
            return Unsupported(message)
        case ValueError() if "it is empty: expected an ONNX model" in message:
            return InvalidArgument(message)  # No bytes are a valid protobuf, without a graph.
        case ValueError() if any(words in message for words in _NOT_PROTOBUF):
            return InvalidProtobuf(message)
        case ValueError():
            return BadGraph(message)
    return Fail(message)


def of_running(error: Exception) -> Exception:
    message = str(error)
    match error:
        case NotImplementedError():
            return Unsupported(message)
        case ValueError() if message.startswith(_BAD_FEEDS):
            return InvalidArgument(message)
        case ValueError() | MemoryError():
            return NodeFailure(message)
    return Fail(message)


def cannot_honour(option: str, reason: str) -> Unsupported:
    return Unsupported(f"Sluice cannot honour {option}: {reason}")
