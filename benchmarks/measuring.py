"""What the benchmarks share. A figure is the median of ratios whose two sides ran back to back."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.loading.cell import Cell

ENV = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
ENV |= {"MLFLOW_DISABLE_TELEMETRY": "true", "OPENBLAS_NUM_THREADS": "1"}
ENV.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed cardlab has its bytecode
ROOT = Path(__file__).parents[1]
LAST_RELEASE = "4946c74"
_build = tempfile.TemporaryDirectory()


@dataclass(frozen=True)
class Figure:
    name: str
    pairs: list[tuple[float, float]]
    unit: str

    def __str__(self) -> str:
        ratios = [ours / theirs for ours, theirs in self.pairs]
        ours, theirs = (statistics.median(side) for side in zip(*self.pairs, strict=True))
        digits = 0 if statistics.median(ratios) >= 20 else 2
        spread = f" ({min(ratios):.{digits}f} to {max(ratios):.{digits}f})" if ratios[1:] else ""
        return (
            f"| {self.name} | **{statistics.median(ratios):.{digits}f}**{spread} "
            f"| {ours:.3g} against {theirs:.3g} {self.unit} |"
        )


def side_by_side(
    ours: Callable[[], float], theirs: Callable[[], float], rounds: int = 7
) -> list[tuple[float, float]]:
    return [(ours(), theirs()) for _ in range(rounds)]


def seconds(call: Callable[..., object], *args: object) -> float:
    """Of the processor, so that other work on the machine counts for neither side."""
    began = time.thread_time()
    call(*args)
    return time.thread_time() - began


@cache
def _program(name: str) -> Path:
    program, source = Path(_build.name) / name, Path(__file__).with_name(f"{name}.c")
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, "-O3", "-march=native", source, "-o", program, "-lm"], check=True)
    return program


def in_c(name: str, *arguments: object) -> dict[str, float]:
    return dict(json.loads(subprocess.check_output([_program(name), *map(str, arguments)])))


def baseline(game: str, games: int, option: int) -> dict[str, float]:
    return in_c("baseline", game, games, option)


def cell_of(words: str) -> Cell:
    return make_plan(words.split()).points[0].cell


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@cache
def release(commit: str) -> Path:
    """A folder from which Python imports that commit of git's history as `cardlab`."""
    tree = Path(_build.name) / commit
    tree.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=tree, check=True)
    (tree / "package").rename(tree / "cardlab")
    for part in ("conf", "experiments", "pipeline", "sims"):
        (tree / part).rename(tree / "cardlab" / part)
    return tree


def printed(script: str, *words: object, commit: str = "", **env: str) -> float:
    """The number that a script prints last, with today's cardlab or that of a release."""
    env |= {"PYTHONPATH": str(release(commit))} if commit else {}
    with scratch() as folder:
        command = [sys.executable, "-c", script, *map(str, words)]
        return float(subprocess.check_output(command, cwd=folder, env=ENV | env).split()[-1])


def python(folder: Path, *words: str) -> float:
    """The seconds that a whole process takes."""
    began = time.perf_counter()
    done = subprocess.run([sys.executable, *words], cwd=folder, env=ENV, capture_output=True)
    if done.returncode:
        raise SystemExit(done.stderr.decode())
    return time.perf_counter() - began


def cardlab(folder: Path, words: str) -> float:
    return python(folder, "-m", "cardlab", "run", *words.split(), "resume=false")


def start(folder: Path, *words: str) -> psutil.Popen:
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-m", *words]
    return psutil.Popen(command, cwd=folder, env=ENV, stdout=quiet, stderr=quiet)
