"""The command's own process: its signals, its streams and its end.

These settings would be rude in a library, so only the command line makes them.
"""

import gc
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn, TextIO

from cardlab.pipeline.execution.exit_hooks import BEFORE_EXIT

GRACE_SECONDS, RESEND_SECONDS = 1.6, 0.05
SIGNALS = [signal.SIGINT, signal.SIGTERM]
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as by nohup
    SIGNALS.append(signal.SIGHUP)
NOISY_LOGGERS = ["tornado.application", "asyncio"]
NOISY_LOGGERS += [f"distributed.{part}" for part in ("client", "core", "batched", "comm", "utils")]
interrupted = threading.Event()


class _Unbreakable:
    """When the reader of a pipe has left, the command still ends its work, with its own status."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with suppress(BrokenPipeError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(BrokenPipeError):
            self._stream.flush()


def _leave(status: int) -> NoReturn:
    """At once: worker threads may be in the middle of a chunk, and nothing is left to save."""
    for duty in list(BEFORE_EXIT):
        duty()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)


def _leave_interrupted() -> NoReturn:
    resumes = sys.argv[1:2] in (["run"], ["playtest"], ["tune"])
    advice = b" The same command goes on from the saved counts." if resumes else b""
    with suppress(OSError):
        os.write(2, b"\nInterrupted." + advice + b"\n")
    _leave(130)


def _after(seconds: float, action: Callable[[], None]) -> None:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()


def _on_signal(number: int, frame: object) -> None:
    for later in SIGNALS:
        signal.signal(later, signal.SIG_IGN)  # a second one must not cut the saving short
    interrupted.set()
    sys.unraisablehook = _on_dropped_error
    threading.excepthook = lambda failure: None  # what was cut off half way may well fail
    _after(GRACE_SECONDS, _leave_interrupted)
    raise KeyboardInterrupt


def _on_dropped_error(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops what is raised in a finaliser or a callback from C, so the signal is sent again."""
    if isinstance(dropped.exc_value, KeyboardInterrupt):
        signal.signal(signal.SIGINT, _on_signal)
        _after(RESEND_SECONDS, lambda: os.kill(os.getpid(), signal.SIGINT))


def _set_up() -> None:
    for number in SIGNALS:
        signal.signal(number, _on_signal)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    sys.stdout, sys.stderr = _Unbreakable(sys.stdout), _Unbreakable(sys.stderr)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores are for the games
    if not sys.warnoptions:  # what libraries say to programmers is not for our users
        warnings.simplefilter("ignore")
        logging.lastResort = logging.NullHandler()
        for name in NOISY_LOGGERS:
            logging.getLogger(name).disabled = True
    gc.set_threshold(200_000, 20, 20)  # importing makes a million objects, and no garbage
    sys.setswitchinterval(0.0005)  # a worker between two kernels should not wait for the driver


def run_and_exit(command: Callable[[], int]) -> NoReturn:
    """With the command's status, or with 130 after a signal, whatever a library has made of it."""
    try:
        _set_up()
        status = command()
    finally:
        if interrupted.is_set():
            _leave_interrupted()
    _leave(status)
