"""Keeps the faults of our code from the program, and lets the program's own exceptions through.

Python runs a signal's handler in the middle of whatever code is running, ours included. That is how
timeouts and preemption work, so the handler's exception must reach the program. Never catch an
exception here without calling `raise_if_interrupted` on it.
"""

import sys

from . import library

TYPE_CHECKING = False  # the program may not have imported typing
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# A fault with no message is one of these. Any other such exception was sent by another thread,
# through PyThreadState_SetAsyncExc, which takes a class and no arguments.
BARE_FAULTS = (AssertionError, MemoryError, NotImplementedError, StopIteration)

unwatched: set[str] = set()


def code_of(handler: "Any") -> object:
    handler = getattr(handler, "func", handler)  # of a functools.partial
    return getattr(handler, "__code__", None) or getattr(type(handler).__call__, "__code__", None)


def is_signal_handler(frame: "Any") -> bool:
    """A handler can delete its arguments, or take itself out, so either sign is enough."""
    signals = sys.modules.get("_signal")
    handlers = [signals.getsignal(number) for number in range(1, signals.NSIG)] if signals else []
    if any(code_of(handler) is frame.f_code for handler in handlers):
        return True
    # It is given a signal's number, and the frame that it has interrupted.
    code, variables = frame.f_code, frame.f_locals
    has_star = bool(code.co_flags & 4)
    arguments = [variables.get(name) for name in code.co_varnames[: code.co_argcount]]
    if has_star:
        rest = variables.get(code.co_varnames[code.co_argcount + code.co_kwonlyargcount])
        arguments += rest if type(rest) is tuple else ()
    return any(argument is frame.f_back is not None for argument in arguments[1:])


def is_interruption(error: BaseException) -> bool:
    if not error.args and not isinstance(error, BARE_FAULTS):
        return True
    entry = error.__traceback__
    while entry and not is_signal_handler(entry.tb_frame):
        entry = entry.tb_next
    return entry is not None


def raise_if_interrupted(error: BaseException, handled_before: object) -> None:
    """Triton's front end wraps any exception in one of its own, so this looks at the causes too.
    `handled_before` is what sys.exc_info() gave before our work began, where those causes end."""
    cause: BaseException | None = error
    while cause is not None and cause is not handled_before:
        if is_interruption(cause):
            raise cause
        cause = cause.__context__


def call_or_fault(function: "Callable[..., Any]", *arguments: object) -> "tuple[Any, str]":
    """The function's result, and ""; or else None, and what went wrong."""
    handled_before = sys.exc_info()[1]
    try:
        return function(*arguments), ""
    except Exception as error:
        raise_if_interrupted(error, handled_before)
        return None, f"{type(error).__name__}: {error}"


def attempt(package: str, function: "Callable[..., Any]", *arguments: object) -> "Any":
    """Calls our own code. After a fault it returns None, says once that the insides of the package
    are not as we know them, and leaves that package alone."""
    if package in unwatched:
        return None
    result, fault = call_or_fault(function, *arguments)
    if fault and package not in unwatched:
        unwatched.add(package)
        version = getattr(sys.modules.get(package), "__version__", "")
        library.cannot_watch(f"{package} {version}".strip(), ascii(fault)[1:-1])
    return result


def drop_our_frame(error: BaseException) -> None:
    """For a wrapper that is about to pass on an exception of the function that it wraps."""
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
