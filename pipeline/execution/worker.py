"""What runs on a worker: plain values in, a tally out."""

import pickle
import time
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

from cardlab.sims.cache import fingerprint_of
from cardlab.sims.errors import CardlabError, Failure, first_line
from cardlab.sims.loading.cell import Cell, digest_of
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.tally import Tally

# Taken at import, so that it describes the code that is loaded, whatever is installed later.
# The packages are named, since they lie side by side in a checkout and nested in a wheel.
CODE = digest_of(
    [
        fingerprint_of(Path(str(files(f"cardlab.{name}"))))
        for name in ("sims", "pipeline", "experiments")
    ]
    + [files("cardlab").joinpath(name).read_text("utf-8") for name in ("__init__.py", "kit.py")]
)
ASK_CODE = f"__import__('importlib').import_module('{__name__}').CODE"


@dataclass(frozen=True)
class Reply:
    result: Tally | CardlabError
    seconds: float


@lru_cache(maxsize=64)
def _unpacked(cell: bytes) -> Cell:
    return pickle.loads(cell)


def play(cell: bytes, start: int, stop: int, code: str) -> Reply:
    if code != CODE:
        raise RuntimeError("this worker has other cardlab code")
    began = time.perf_counter()
    result: Tally | CardlabError
    try:
        result = play_chunk(_unpacked(cell), start, stop)
    except CardlabError as error:
        result = error
    except Exception as error:
        result = Failure(f"trials {start} to {stop}: {type(error).__name__}: {first_line(error)}")
    return Reply(result, time.perf_counter() - began)
