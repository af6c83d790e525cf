"""Tallies: integer counts of outcomes, which add exactly and in any order."""

from __future__ import annotations

import base64
import hashlib
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from cardlab.sims.errors import Failure
from cardlab.sims.kit.outcomes import CAPPED, FINISHED, LEFT_OUT, STATUSES
from cardlab.sims.loading.cell import Cell, View, digest_of
from cardlab.sims.sampling.moments import Moments, added

RECORDS_KEPT = 3
MAX_DISTINCT, LARGE = 12_000_000, 200_000  # rows of one table


def narrow(keys: np.ndarray) -> np.ndarray:
    """In 32 bits, unless finely counted scores need more."""
    fits = keys.dtype == np.int32 or not keys.size or max(keys.max(), -keys.min()) < 2**31
    return keys.astype(np.int32 if fits else np.int64, copy=False)


def _packed(*tables: np.ndarray) -> list[np.ndarray]:
    """A number for each row, in the order of the rows."""
    lows = np.min([table.min(0) for table in tables], 0).tolist()
    spans = [
        high - low + 1
        for low, high in zip(lows, np.max([t.max(0) for t in tables], 0).tolist(), strict=True)
    ]
    if math.prod(spans) >= 2**62:
        ranks = np.unique(np.concatenate(tables), axis=0, return_inverse=True)[1].reshape(-1)
        return np.split(ranks, np.cumsum([len(table) for table in tables[:-1]], dtype=int))
    found = [np.zeros(len(table), np.int64) for table in tables]
    for packed, table in zip(found, tables, strict=True):
        for column, low, span in zip(table.T, lows, spans, strict=True):
            packed *= span
            packed += column
            packed -= low
    return found


@dataclass(frozen=True, eq=False)
class Counts:
    """Distinct rows in order, each with its count. Column 0 is the status, then a view's outcomes.

    Exact answers have Python integers of any size as counts.
    """

    keys: np.ndarray
    counts: np.ndarray

    @staticmethod
    def of(keys: np.ndarray, counts: np.ndarray) -> Counts:
        """From rows in any order, some of them equal."""
        if not len(keys):
            return Counts(keys.astype(np.int32), counts)
        (packed,) = _packed(keys)
        order = np.argsort(packed, kind="stable")
        starts = np.flatnonzero(np.diff(packed[order], prepend=-1))
        return Counts(narrow(keys[order[starts]]), np.add.reduceat(counts[order], starts))

    @staticmethod
    def sum(parts: Sequence[Counts]) -> Counts:
        """A large table is not sorted again, which would take several times its memory."""
        if len(parts) == 1:
            return parts[0]
        if sum(len(part.counts) for part in parts) > LARGE:
            return reduce(Counts._merged, sorted(parts, key=lambda part: len(part.counts)))
        return Counts.of(
            np.concatenate([p.keys for p in parts]), np.concatenate([p.counts for p in parts])
        )

    def _merged(self, other: Counts) -> Counts:
        small, large = sorted((self, other), key=lambda part: len(part.counts))
        if not len(small.counts):
            return large
        new, old = _packed(small.keys, large.keys)
        places = np.searchsorted(old, new)
        known = old[np.minimum(places, len(old) - 1)] == new
        del new, old
        counts = large.counts.astype(np.result_type(large.counts, small.counts))
        counts[places[known]] += small.counts[known]
        counts = np.insert(counts, places[~known], small.counts[~known])
        keys = large.keys.astype(np.result_type(large.keys, small.keys), copy=False)
        return Counts(np.insert(keys, places[~known], small.keys[~known], axis=0), counts)

    def where(self, kept: np.ndarray) -> Counts:
        return Counts(self.keys[kept], self.counts[kept])

    def times(self, weight: int) -> Counts:
        return self if weight == 1 else Counts(self.keys, self.counts.astype(object) * weight)

    def finished(self) -> Counts:
        return self.where(self.keys[:, 0] == FINISHED)

    def counted(self) -> Counts:
        """Without the games that have set one of its outcomes to None."""
        left_out = (self.keys == LEFT_OUT).any(1)
        return self.where(~left_out) if left_out.any() else self

    def columns(self, *which: int) -> Counts:
        return Counts.of(self.keys[:, which], self.counts)

    @cached_property
    def digest(self) -> str:
        """That of its columns as JSON lists."""
        digest = hashlib.sha256()
        for n, column in enumerate([*self.keys.T, self.counts]):
            digest.update(b"],[" if n else b"[[")
            for start in range(0, len(column), LARGE):
                text = ",".join(map(str, column[start : start + LARGE].tolist()))
                digest.update((f",{text}" if start else text).encode())
        digest.update(b"]]")
        return digest.hexdigest()

    def to_json(self) -> list[Any]:
        """Its columns: as lists, or if large as little-endian bytes, deflated, in base 64."""
        if len(self.counts) <= LARGE or self.counts.dtype == object:
            return [*self.keys.T.tolist(), self.counts.tolist()]
        columns = (np.ascontiguousarray(column, "<i8") for column in [*self.keys.T, self.counts])
        return [base64.b64encode(zlib.compress(column.data, 1)).decode() for column in columns]

    @staticmethod
    def from_json(columns: list[Any]) -> Counts:
        if isinstance(columns[0], str):
            unpacked = (np.frombuffer(zlib.decompress(base64.b64decode(c)), "<i8") for c in columns)
            keys = [narrow(next(unpacked)) for _ in columns[:-1]]
            return Counts(np.stack(keys, 1), next(unpacked))
        kind = np.int64 if sum(columns[-1]) < 2**62 else object
        return Counts(narrow(np.array(columns[:-1], np.int64)).T, np.array(columns[-1], kind))


@dataclass(frozen=True)
class Records:
    """A few trials worth a replay, as (length, trial). Of equals, the earliest trial is kept."""

    longest: tuple[tuple[int, int], ...] = ()
    shortest: tuple[tuple[int, int], ...] = ()
    endless: tuple[tuple[int, int], ...] = ()
    capped: tuple[tuple[int, int], ...] = ()

    def __add__(self, other: Records) -> Records:
        def best(kind: str, sign: int = 1) -> tuple[tuple[int, int], ...]:
            both = getattr(self, kind) + getattr(other, kind)
            return tuple(sorted(both, key=lambda r: (sign * r[0], r[1]))[:RECORDS_KEPT])

        return Records(best("longest", -1), best("shortest"), best("endless"), best("capped"))


@dataclass(frozen=True, eq=False)
class Tally:
    """What `trials` trials gave: a table for each outcome, and one for each joint view."""

    trials: int = 0
    tables: Mapping[View, Counts] = field(default_factory=dict)
    records: Records = Records()
    notices: Mapping[str, int] = field(
        default_factory=dict
    )  # how often something worth a word happened
    parts: int = 1  # in a tree of chance that is still being walked, a count of 1 is 1/parts
    moments: Moments = field(default_factory=dict)
    # The capped games with their counts so far, where `tables` has 0. No digest covers them.
    # In an exact answer, only the proportions within one of these tables have a meaning.
    so_far: Mapping[View, Counts] = field(default_factory=dict)

    def __add__(self, other: Tally) -> Tally:
        return Tally.sum([self, other])

    @staticmethod
    def sum(tallies: Iterable[Tally]) -> Tally:
        parts = [tally for tally in tallies if tally.tables]
        views = [v for v in parts[0].tables if all(v in p.tables for p in parts)] if parts else ()
        finest = math.lcm(*(part.parts for part in parts))
        tables = {
            v: Counts.sum([p.tables[v].times(finest // p.parts) for p in parts]) for v in views
        }
        for view in [view for view, table in tables.items() if len(table.counts) > MAX_DISTINCT]:
            if len(view) == 1:
                raise Failure(
                    f"{view[0]} has more than {MAX_DISTINCT:,} distinct values, which is the "
                    "limit. Round it."
                )
            del tables[view]  # its fit says so, and the other results stand
        so_far = {
            view: Counts.sum(found)
            for view in tables
            if (
                found := [
                    p.so_far[view].times(finest // p.parts) for p in parts if view in p.so_far
                ]
            )
        }
        return Tally(
            sum(part.trials for part in parts),
            tables,
            sum((part.records for part in parts), Records()),
            dict(sum((Counter(part.notices) for part in parts), Counter())),
            finest,
            added(part.moments for part in parts),
            so_far,
        )

    def only(self, views: Iterable[View]) -> Tally:
        tables = {view: self.tables[view] for view in views if view in self.tables}
        so_far = {view: table for view, table in self.so_far.items() if view in tables}
        return replace(self, tables=tables, so_far=so_far)

    def table(self, *names: str) -> Counts:
        """The joint counts of these outcomes, from the smallest view that has them all."""
        if (found := _joint(self.tables, names)) is None:
            raise Failure(
                f"{' and '.join(names)} were not counted together: no fit names them, or they have more "
                f"than {MAX_DISTINCT:,} distinct rows, which is the limit."
            )
        return found

    def capped(self, *names: str) -> Counts | None:
        """The capped games with these outcomes so far. None if there are none, or none was kept."""
        return _joint(self.so_far, names)

    def values(self, name: str, at_deal: bool) -> tuple[np.ndarray, np.ndarray]:
        """The distinct values in order, and their counts, over the games that have the outcome."""
        table = self.table(name).counted()
        if len(table.keys) and table.keys[-1, 0] != FINISHED:
            table = table.columns(1) if at_deal else table.finished()
        return table.keys[:, -1], table.counts

    @property
    def statuses(self) -> dict[str, int]:
        table = self.table("jokers")
        return {
            word: int(table.counts[table.keys[:, 0] == n].sum()) for n, word in enumerate(STATUSES)
        }

    def digests(self) -> dict[str, str]:
        return {" ".join(view): table.digest for view, table in self.tables.items()}

    @property
    def digest(self) -> str:
        """Covers each outcome's table. The joint ones are left out, so that no fit changes it."""
        return digest_of(self.only(view for view in self.tables if len(view) == 1).digests())

    def to_json(self) -> dict[str, Any]:
        tables, so_far = (
            {" ".join(view): table.to_json() for view, table in kept.items()}
            for kept in (self.tables, self.so_far)
        )
        return vars(self) | {"tables": tables, "so_far": so_far, "records": vars(self.records)}

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> Tally:
        def read(stored: Mapping[str, list[object]]) -> dict[View, Counts]:
            tables = {tuple(view.split()): Counts.from_json(t) for view, t in stored.items()}
            if data.get("parts", 1) > 1:  # they will be added to others, and may grow past 64 bits
                return {view: Counts(t.keys, t.counts.astype(object)) for view, t in tables.items()}
            return tables

        records = {kind: tuple(map(tuple, kept)) for kind, kept in data["records"].items()}
        return Tally(
            data["trials"],
            read(data["tables"]),
            Records(**records),
            data.get("notices", {}),
            data.get("parts", 1),
            data.get("moments", {}),
            read(data.get("so_far", {})),
        )


def _joint(tables: Mapping[View, Counts], names: View) -> Counts | None:
    views = [view for view in tables if set(names) <= set(view)]
    if not views:
        return None
    view = min(views, key=lambda view: len(tables[view].counts))
    if view == names:
        return tables[view]
    return tables[view].columns(0, *(view.index(name) + 1 for name in names))


def with_capped_apart(cell: Cell, tally: Tally) -> Tally:
    """From tables of rows as they were played, in which a capped game has its counts so far."""
    tables, so_far = dict(tally.tables), {}
    for view, table in tally.tables.items():
        open_columns = [n for n, name in enumerate(view, 1) if not cell.outcomes[name].at_deal]
        if open_columns and len(table.keys) and table.keys[-1, 0] == CAPPED:
            is_capped, keys = table.keys[:, 0] == CAPPED, table.keys.copy()
            keys[np.ix_(is_capped, open_columns)] = 0
            tables[view], so_far[view] = Counts.of(keys, table.counts), table.where(is_capped)
    return replace(tally, tables=tables, so_far=so_far)
