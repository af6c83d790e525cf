"""Checkpoints in the store, so that whoever reaches it can go on from anyone's counts.

A study's run has copies of the checkpoints and players that it has used, among its artifacts. Its
tags have the first digits of their identities, so that one search finds the runs worth a look.
What is fetched goes into the folder of checkpoints, and is checked there like any other file.
"""

import re
import shutil
import tempfile
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from cardlab.pipeline.execution.checkpoints import DAMAGE, Checkpoints, read_header
from cardlab.pipeline.execution.job import Job
from cardlab.pipeline.execution.strategies import StrategyFolder
from cardlab.pipeline.files import replacing
from cardlab.pipeline.plan.plan import Point
from cardlab.pipeline.tracking.store import SHARED, Store
from cardlab.sims.agents.registry import recipes_of
from cardlab.sims.agents.strategies import Recipe, Strategy
from cardlab.sims.errors import Failure
from cardlab.sims.loading.cell import digest_of

GAME_TAG, INDEX_TAG = "cardlab.counts_of.", "cardlab.counts."
DIGITS, TAG_LENGTH = 8, 4900
SEND_SECONDS, MOST_COST = 5.0, 0.05  # The second is a share of the driver's time.


def _game_tag(point: Point) -> str:
    return GAME_TAG + digest_of(point.cell.game.name)[:DIGITS]


class SharedCounts:
    def __init__(self, store: Store, checkpoints: Checkpoints, players: StrategyFolder) -> None:
        self.store, self.checkpoints, self.players = store, checkpoints, players
        self._holders: dict[str, dict[str, list[str]]] = {}  # by game, the runs with an identity
        self._listings: dict[str, list[str]] = {}
        self._fetched: set[tuple[Path, int]] = set()  # each file with the time of its last change
        self._sent: set[tuple[Path, int]] = set()
        self._tags: dict[str, str] = {}
        self._run_id, self._due = "", 0.0

    # Fetching

    def fetch(self, points: Sequence[Point]) -> None:
        """What the folder lacks. The store that stands beside the folder has nothing more."""
        if not self.store.was_named:
            return
        for point in points:
            keep = partial(self._keep_counts, point)
            self._look_for(point, point.cell.identity, partial(self._is_played, point), keep)
            for recipe in recipes_of(point.cell):
                is_made = partial(self._is_made, recipe)
                self._look_for(point, recipe.key, is_made, partial(self._keep_player, recipe))

    def _look_for(
        self, point: Point, identity: str, is_done: Callable[[], bool], keep: Callable[[Path], None]
    ) -> None:
        for run_id in self._holders_of(_game_tag(point)).get(identity[:DIGITS], ()):
            if is_done():
                return
            # Another's artifacts may be out of reach, and that costs only time.
            with suppress(Failure, *DAMAGE):
                for file in self._download(run_id, identity[:24]):
                    keep(file)

    def _holders_of(self, game_tag: str) -> dict[str, list[str]]:
        if game_tag not in self._holders:
            holders: dict[str, list[str]] = {}
            for run in self.store.search(f"tags.`{game_tag}` = 'yes'"):
                indexes = (v for tag, v in run.data.tags.items() if tag.startswith(INDEX_TAG))
                for digits in " ".join(indexes).split():
                    holders.setdefault(digits, []).append(run.info.run_id)
            self._holders[game_tag] = holders
        return self._holders[game_tag]

    def _download(self, run_id: str, start: str) -> Iterator[Path]:
        client, patiently = self.store.client, self.store.patiently
        if run_id not in self._listings:
            listed = patiently(client.list_artifacts, run_id, SHARED)
            self._listings[run_id] = [artifact.path for artifact in listed]
        for name in self._listings[run_id]:
            if name.startswith(f"{SHARED}/{start}"):
                with tempfile.TemporaryDirectory() as folder:
                    yield Path(patiently(client.download_artifacts, run_id, name, folder))

    def _is_played(self, point: Point) -> bool:
        return Job(point, self.checkpoints.load(point)).finished

    def _is_made(self, recipe: Recipe) -> bool:
        return bool((strategy := self.players.load(recipe)) and strategy.is_made)

    def _keep_counts(self, point: Point, file: Path) -> None:
        header = read_header(file)
        name = f"{header['trials']}-{header['variant']}.json.gz"
        path = self.checkpoints.folder_of(point) / name
        is_alike = header["method"] == point.cell.counting.method
        if is_alike and re.fullmatch(r"\d+-\w+\.json\.gz", name) and not path.exists():
            self._keep(file, path)

    def _keep_player(self, recipe: Recipe, file: Path) -> None:
        found, ours = Strategy.from_bytes(file.read_bytes()), self.players.load(recipe)
        if not ours or found.about["done"] > ours.about["done"]:
            self._keep(file, self.players.path_of(recipe.key))

    def _keep(self, file: Path, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as spare:
            shutil.copyfile(file, spare)
        self._fetched.add((path, path.stat().st_mtime_ns))

    # Sending

    def send_if_due(self, run_id: str, points: Sequence[Point]) -> None:
        if (began := time.monotonic()) > self._due:
            with suppress(Exception):  # the next time sends it all the same
                self.send(run_id, points)
            now = time.monotonic()
            self._due = now + max(SEND_SECONDS, (now - began) / MOST_COST)

    def send(self, run_id: str, points: Sequence[Point]) -> None:
        """All that has changed. A newer checkpoint of a cell takes the place of the older."""
        if run_id != self._run_id:
            self._run_id, self._sent, self._tags = run_id, set(), {}
        names = {
            f"{p.cell.identity[:24]}-{p.trials}-{path.name.partition('-')[2]}": path
            for p, path in dict(self.checkpoints.used).items()
        }
        names |= {path.name: path for path in set(self.players.used)}
        with tempfile.TemporaryDirectory() as folder:
            copied, shared = set(), []
            for name, path in names.items():
                with suppress(FileNotFoundError):  # it has just been replaced
                    version = (path, path.stat().st_mtime_ns)
                    if version not in self._fetched and version not in self._sent:
                        shutil.copyfile(path, Path(folder) / name)
                        copied.add(version)
                    if version not in self._fetched:
                        shared.append(name[:DIGITS])
            if copied:
                self.store.client.log_artifacts(run_id, folder, SHARED)
                self._tag(run_id, shared, points)
                self._sent |= copied

    def _tag(self, run_id: str, digits: Sequence[str], points: Sequence[Point]) -> None:
        lines = textwrap.wrap(" ".join(dict.fromkeys(digits)), TAG_LENGTH)
        tags = {f"{INDEX_TAG}{n}": line for n, line in enumerate(lines)}
        for tag, value in (tags | dict.fromkeys(map(_game_tag, points), "yes")).items():
            if self._tags.get(tag) != value:
                self.store.client.set_tag(run_id, tag, value)
                self._tags[tag] = value
