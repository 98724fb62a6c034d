"""Interrupts smemwatch's Python in each way that a timeout can. Prints what each launch raised."""

import ctypes
import functools
import signal
import sys
import threading

from kernels import arguments, grid, matmul, triton, tuned


class Timeout(Exception):
    pass


def plain(number, frame):
    raise TimeoutError("plain")


def deletes_its_arguments(number, frame):
    del number, frame
    raise RuntimeError("deletes")


def takes_itself_out(*_):
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    raise KeyError("takes")


def with_more_arguments(message, number, frame):
    raise AttributeError(message)


class Callable:
    def __call__(self, number, frame):
        raise Timeout("callable")


def send_signal(handler):
    signal.signal(signal.SIGALRM, handler)
    signal.raise_signal(signal.SIGALRM)


def send_as_another_thread_would():
    thread = ctypes.c_ulong(threading.get_ident())
    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Timeout))
    while True:
        pass


def is_in_ours(frame):
    """What Triton's own function calls, under our wrapper, runs just as it does without us."""
    while frame and not frame.f_code.co_filename.startswith("<smemwatch>"):
        if frame.f_back and frame.f_back.f_code.co_name == "_init_handles":
            return False
        frame = frame.f_back
    return frame is not None


def raised_by(launch, interrupt, is_due):
    def trace(frame, event, _):
        if is_in_ours(frame) and is_due(frame):
            sys.settrace(None)
            interrupt()

    sys.settrace(trace)
    try:
        launch()
    except Exception as error:
        return type(error).__name__
    finally:
        sys.settrace(None)


def in_function(name):
    return lambda frame: frame.f_code.co_name == name


tensors = arguments()


def refused():
    matmul[grid](*tensors, 128, 256, 64, num_warps=8, num_stages=5)


handlers = [plain, deletes_its_arguments, takes_itself_out, Callable()]
handlers.append(functools.partial(with_more_arguments, "partial"))
interruptions = [functools.partial(send_signal, handler) for handler in handlers]
interruptions.append(send_as_another_thread_would)
print(*(raised_by(refused, each, in_function("find_fewer_stages")) for each in interruptions))

# At each function that our code calls, in turn.
names = []
assert raised_by(refused, None, lambda frame: False) == "OutOfResources"
raised_by(refused, None, lambda frame: names.append(frame.f_code.co_name))
print(*{raised_by(refused, interruptions[0], in_function(name)) for name in set(names)})

# The first config is too large for the target, so the second is tried before its turn.
kernel = tuned(matmul, (128, 256, 64, 8, 4), (128, 256, 64, 8, 3))
print(raised_by(lambda: kernel[grid](*tensors), interruptions[0], in_function("visit_For")))

try:
    refused()
except triton.OutOfResources:
    print("refused")
