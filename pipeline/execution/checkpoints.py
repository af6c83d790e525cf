"""Counts on disk. A checkpoint is the tally of a cell's first trials, and is never edited.

A cell's folder is named by its identity, which covers all that decides its counts. A file holds two
lines of JSON, gzipped: a header with the format and a checksum, and then the tally.
"""

import gzip
import hashlib
import json
import os
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cardlab.pipeline.config.settings import Precision
from cardlab.pipeline.execution.precision import covers
from cardlab.pipeline.files import replacing
from cardlab.pipeline.plan.plan import Point
from cardlab.sims.loading.cell import digest_of
from cardlab.sims.loading.former import former_identities
from cardlab.sims.sampling.scales import from_hundredths
from cardlab.sims.sampling.tally import Tally

FORMAT = 3  # Before it, amounts and scores were mostly in hundredths.
FOLDER = "cardlab-checkpoints"
DAMAGE = (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError)


def read_header(path: Path) -> dict[str, Any]:
    with gzip.open(path) as file:
        return dict(json.loads(file.readline()))


def read_tally(path: Path) -> Tally:
    header, body = gzip.decompress(path.read_bytes()).split(b"\n", 1)
    promised = json.loads(header)
    tally = Tally.from_json(json.loads(body))
    if (hashlib.sha256(body).hexdigest(), tally.trials) != (promised["sha256"], promised["trials"]):
        raise ValueError("the checksum differs")
    return tally


class Checkpoints:
    """One folder of checkpoints. Trouble with it is said once, and never stops a run."""

    def __init__(self, folder: Path, say: Callable[[str], None]) -> None:
        self.folder, self.say = folder, say
        self.broken = False
        self.used: dict[Point, Path] = {}  # the file that was read or written last
        self._unfinished: dict[Point, Path] = {}

    def folder_of(self, point: Point, identity: str = "") -> Path:
        name = f"{point.cell.counting.method}-{(identity or point.cell.identity)[:24]}"
        return self.folder / (f"plain-{name}" if point.cell.plain else name)

    def load(self, point: Point) -> Tally:
        """The longest saved prefix that a fresh run would also have played."""
        identities = [point.cell.identity, *former_identities(point.cell)]
        paths = (p for one in identities for p in self.folder_of(point, one).glob("*.json.gz"))
        found = [(path.name.partition("-")[0], path) for path in paths]
        fitting = [(int(n), p) for n, p in found if n.isdecimal() and int(n) <= point.trials]
        for trials, path in sorted(fitting, reverse=True):
            try:
                header = read_header(path)
                if header["format"] > FORMAT or not _serves(header, point):
                    continue
                if header["identity"] not in identities or header["trials"] != trials:
                    raise ValueError("it belongs elsewhere")
                tally = read_tally(path).only(point.cell.views)
                if header["format"] < FORMAT:
                    statuses = tally.statuses
                    if statuses["capped"] or (point.cell.counting.scored and statuses["endless"]):
                        continue  # It has neither the lengths nor the scores of those games.
                    tally = from_hundredths(point.cell, tally)
            except FileNotFoundError:
                continue  # another launch has just replaced it
            except DAMAGE:
                self.say(f"The checkpoint {path} is damaged. Its trials are played again.")
                with suppress(OSError):
                    path.unlink()
                continue
            if not header["finished"] and header["variant"] == _variant(point):
                self._unfinished[point] = path
            if header["format"] == FORMAT:
                self.used[point] = path
            return tally
        return Tally()

    def save(self, point: Point, tally: Tally, finished: bool) -> None:
        """A finished cell's checkpoint stays. An unfinished one gives way to the next."""
        body = json.dumps(tally.to_json(), separators=(",", ":")).encode()
        header = {
            "format": FORMAT,
            "identity": point.cell.identity,
            "game": point.cell.game.name,
            "label": point.label,
            "method": point.cell.counting.method,
            "trials": tally.trials,
            "finished": finished,
            "views": point.cell.views,
            "precision": vars(point.precision) if point.precision else None,
            "variant": _variant(point),
            "sha256": hashlib.sha256(body).hexdigest(),
        }
        path = self.folder_of(point) / f"{tally.trials}-{header['variant']}.json.gz"
        older = self._unfinished.get(point)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as spare, spare.open("wb") as file:
                file.write(gzip.compress(json.dumps(header).encode() + b"\n" + body, 1, mtime=0))
                if older:  # the new one must be on the disk before the old one goes
                    file.flush()
                    os.fsync(file.fileno())
            self.used[point] = path
            self._unfinished.pop(point, None)
            if not finished:
                self._unfinished[point] = path
            if older and older != path:
                older.unlink(missing_ok=True)
            self.broken = False
        except OSError as error:
            if not self.broken:
                self.say(
                    f"Checkpoints cannot be written to {self.folder}: {error.strerror}. The run "
                    "goes on, but could resume only from what was saved before."
                )
            self.broken = True

    @contextmanager
    def alone(self, key: str) -> Iterator[None]:
        """A second launch of the same study waits here, and then finds its counts."""
        lock = FileLock(self.folder / "locks" / f"{key}.lock")
        with suppress(OSError, NotImplementedError):  # read-only, or a disk without locks
            try:
                lock.acquire(timeout=0)
            except Timeout:
                self.say("Another launch is playing this study. Waiting for its counts.")
                lock.acquire(poll_interval=0.2)
        try:
            yield
        finally:
            lock.release()


def _variant(point: Point) -> str:
    return digest_of([point.cell.views, point.precision and vars(point.precision)])[:8]


def _serves(header: dict[str, Any], point: Point) -> bool:
    checked = Precision(**header["precision"]) if header["precision"] else None
    counted = set(map(tuple, header["views"]))
    return set(point.cell.views) <= counted and covers(checked, point.precision)


def listing(folder: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(folder.glob("*/*.json.gz")):
        row: dict[str, Any] = {"game": None, "label": path.name, "trials": None, "state": "damaged"}
        with suppress(*DAMAGE):
            header = read_header(path)
            if header["format"] > FORMAT:
                row["state"] = "of a later release"
            else:
                read_tally(path)
                row = {key: header[key] for key in ("game", "label", "trials")}
                row["state"] = "finished" if header["finished"] else "unfinished"
        with suppress(FileNotFoundError):
            saved = time.strftime("%Y-%m-%d %H:%M", time.localtime(path.stat().st_mtime))
            yield {**row, "saved": saved, "bytes": path.stat().st_size, "file": str(path)}


def clear(folder: Path) -> int:
    """Removes only what cardlab wrote. Locks stay, since a launch may hold one."""
    files = [*folder.glob("*/*.json.gz"), *folder.glob("players/*.npz")]
    for path in [*files, *folder.glob("*/.*.tmp")]:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()
    return len(files)
