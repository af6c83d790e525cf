"""What runs on a worker: plain values in, a tally out."""

import pickle
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from cardlab.sims.chunk import Work, play_chunk
from cardlab.sims.errors import CardlabError, Failure, first_line
from cardlab.sims.game import fingerprint_of
from cardlab.sims.tally import Tally

# Taken at import, so that it describes the code that is loaded, whatever is installed later.
CODE = fingerprint_of(Path(__file__).parents[2])
ASK_CODE = f"__import__('importlib').import_module('{__name__}').CODE"


@dataclass(frozen=True)
class Reply:
    result: Tally | CardlabError
    seconds: float


@lru_cache(maxsize=64)
def _unpacked(work: bytes) -> Work:
    return pickle.loads(work)


def play(work: bytes, start: int, stop: int, code: str) -> Reply:
    if code != CODE:
        raise RuntimeError("this worker has other cardlab code")
    began = time.perf_counter()
    result: Tally | CardlabError
    try:
        result = play_chunk(_unpacked(work), start, stop)
    except CardlabError as error:
        result = error
    except Exception as error:
        result = Failure(f"trials {start} to {stop}: {type(error).__name__}: {first_line(error)}")
    return Reply(result, time.perf_counter() - began)
