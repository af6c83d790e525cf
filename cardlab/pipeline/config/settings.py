"""The keys that belong to neither a game nor a deck."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.game import Game
from cardlab.sims.options import Choice, Data, Flag, Option, Real, Text, Whole, read_keys
from cardlab.sims.outcomes import MAX_COUNT, Label, YesNo

MAX_TRIALS = 10**15

CELL: dict[str, Option] = {
    "trials": Whole(100_000, 1, MAX_TRIALS, "games a cell; with a precision, the ceiling"),
    "seed": Whole(0, 0, 2**63 - 1, "another seed gives independent games"),
    "method": Choice("sample", "exact", about="play random games, or solve the cell"),
}
STUDY: dict[str, Option] = {
    "name": Text(None, "the name of the run"),
    "question": Text(None, "the question at the top of the report"),
    "study": Text(None, "a study module: a name, or a Python file"),
    "outcome": Text(None, "the outcome that tables and plots lead with"),
    "joint": Data([], "lists of outcomes to count together, for a study module"),
    "plain": Flag(False, "play in plain Python, for a debugger"),
    "resume": Flag(True, "false ignores checkpoints"),
    "patience": Real(600.0, 0, 1e7, "seconds to wait for lost workers or a lost store"),
}
PRECISION: dict[str, Option] = {
    "outcome": Text(None, "the outcome to watch; by default the game's length"),
    "value": Text(None, "watch the probability of this value, and not the mean"),
    "absolute": Real(None, 1e-12, MAX_COUNT, "stop when the interval is within ± this"),
    "relative": Real(None, 1e-9, 1, "stop when it is within ± this share of the estimate"),
    "confidence": Real(0.95, 0.5, 0.999999, "the level of the interval"),
}
_SHARED: dict[str, Option] = {
    "workers": Whole(None, 1, 1_000_000, "cores to use; by default all"),
    "chunk": Whole(None, 1, 10**12, "trials a task; by default fitted to the game's speed"),
}
CLUSTERS: dict[str, dict[str, Option]] = {
    "local": {
        **_SHARED,
        "workers": Whole(None, 1, 1024, "cores to use; by default all"),
        "dashboard": Flag(False, "serve Dask's dashboard for a short run too"),
    },
    "remote": {
        "address": Text(None, "the scheduler, such as tcp://HOST:8786"),
        "scheduler_file": Text(None, "the file that `dask scheduler --scheduler-file` wrote"),
        "timeout": Real(5.0, 0.1, 86_400, "seconds to wait for the scheduler and a first worker"),
        **_SHARED,
    },
    "slurm": {
        **_SHARED,
        "workers": Whole(32, 1, 1_000_000, "cores to ask for, in all"),
        "cores": Whole(8, 1, 1024, "cores a job"),
        "memory": Text("4GB", "memory a job"),
        "walltime": Text("01:00:00", "time limit of a job"),
        "queue": Text(None, "the partition"),
        "account": Text(None, "the account to charge"),
        "interface": Text(None, "the network interface that nodes can reach, such as ib0"),
        "timeout": Real(86_400.0, 0.1, 1e7, "seconds to wait in the queue"),
        "options": Data({}, "further arguments of dask_jobqueue.SLURMCluster"),
    },
}


def group_of(tree: Mapping[str, Any], name: str) -> dict[str, Any]:
    keys = tree.get(name) or {}
    if not isinstance(keys, Mapping):
        example = "precision.absolute=0.1" if name == "precision" else f"{name}.KEY=VALUE"
        raise BadInput(f"{name}={keys} is not allowed. Set its keys, as in {example}.")
    return {str(key): value for key, value in keys.items()}


def read_cluster(given: Mapping[str, Any]) -> dict[str, Any]:
    kind = Choice(*CLUSTERS).read("cluster.kind", given.get("kind", "local"))
    for key in set(given) - {"kind", *CLUSTERS[kind]}:
        for other, schema in CLUSTERS.items():
            if key in schema:
                raise BadInput(f"cluster={kind} has no key '{key}'. Add cluster={other}.")
    keys = read_keys("cluster", {"kind": Choice(kind), **CLUSTERS[kind]}, given)
    if kind == "remote" and bool(keys["address"]) == bool(keys["scheduler_file"]):
        raise BadInput(
            "cluster=remote needs one of cluster.address=tcp://HOST:8786 and "
            "cluster.scheduler_file=PATH."
        )
    return keys


@dataclass(frozen=True)
class Precision:
    """A budget given as the half-width of an interval. With a `value`, of a probability."""

    outcome: str
    value: str | int | None
    absolute: float | None
    relative: float | None
    confidence: float

    def __str__(self) -> str:
        what = f"P({self.outcome} = {self.value})"
        width = f"{self.absolute:g}" if self.absolute else f"{100 * (self.relative or 0):g}%"
        return f"{f'mean {self.outcome}' if self.value is None else what} to ±{width}"


def read_precision(given: Mapping[str, Any], game: Game) -> Precision | None:
    if not given:
        return None
    if str(given.get("relative")).endswith("%"):
        percent = Real(1, 1e-7, 100).read("precision.relative", given["relative"][:-1])
        given = {**given, "relative": (percent or 0) / 100}
    keys = read_keys("precision", PRECISION, given)
    if (keys["absolute"] is None) == (keys["relative"] is None):
        raise BadInput("Give one of precision.absolute=0.1 and precision.relative=0.01.")
    name, value = keys["outcome"] or game.length, keys["value"]
    if name not in game.outcomes:
        raise BadInput(f"precision.outcome={name} is no outcome. {nearest(name, game.outcomes)}")
    kind = game.outcomes[name]
    if isinstance(kind, Label):
        if value is None:
            raise BadInput(f"{name} has no mean. Add precision.value={kind.words[0]}.")
        value = Choice(*kind.words).read("precision.value", value)
    elif isinstance(kind, YesNo):
        value = int(Flag(True).read("precision.value", value or "true"))
    elif value is not None:
        value = Whole(0, -MAX_COUNT, MAX_COUNT).read("precision.value", value)
    return Precision(**{**keys, "outcome": name, "value": value})
