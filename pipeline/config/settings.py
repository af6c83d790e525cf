"""The keys that belong to neither a game nor a deck. Their defaults are those of conf/."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cardlab import conf
from cardlab.pipeline.config.designs import DESIGNS
from cardlab.pipeline.config.overrides import MAX_CELLS, written
from cardlab.pipeline.config.ratios import Ratio
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.options import (
    Choice,
    Data,
    Flag,
    Names,
    Option,
    Real,
    Text,
    Whole,
    Words,
    read_keys,
)
from cardlab.sims.kit.outcomes import MAX_COUNT, Label, YesNo
from cardlab.sims.loading.cell import Cell
from cardlab.sims.textfiles import parse_yaml

CONF = Path(conf.__file__).parent
MAX_TRIALS = 10**15


def _defaults(name: str) -> dict[str, Any]:
    path = CONF / f"{name}.yaml"
    return parse_yaml(path.read_text("utf-8"), path)


def _schema(defaults: Mapping[str, Any], **options: Any) -> dict[str, Option]:
    return {
        key: option
        if isinstance(option, Choice | Names)
        else replace(option, default=defaults[key])
        for key, option in options.items()
    }


DEFAULTS = _defaults("config")
_: Any = None  # in place of a default, which `_schema` fills in
CELL = _schema(
    DEFAULTS,
    trials=Whole(_, 1, MAX_TRIALS, "games a cell; with a precision, the ceiling"),
    seed=Whole(_, 0, 2**63 - 1, "another seed gives independent games"),
    bots=Words(
        _, "the players by seat: random, mcts:N, learned, solved, a rule of thumb, and more"
    ),
    decks=Names("a deck for each seat, such as [./red.csv,./blue.csv]"),
    goal=Text(_, "what players want, wins or points; by default the game's GOAL"),
    method=Choice("sample", "exact", about="play random games, or solve the cell"),
)
STUDY = _schema(
    DEFAULTS,
    name=Text(_, "the name of the run"),
    question=Text(_, "the question at the top of the report"),
    study=Text(_, "a study module: a name, or a Python file"),
    outcome=Text(_, "the outcome that tables and plots lead with"),
    joint=Data(_, "lists of outcomes to count together, for a study module"),
    together=Data(_, "axes that move in step"),
    design=Choice(*DESIGNS, about="the whole grid, or a sample of it"),
    points=Whole(_, 2, MAX_CELLS, "the cells of a sample of the grid"),
    ratios=Data(_, "ratios of means, such as {edge: won/bet}"),
    tags=Data(_, "tags for MLflow, such as {ticket: 42}"),
    paired=Flag(_, "all cells play the same deals and dice"),
    paired_by=Data(_, "pair only cells that agree in these keys, such as [game]"),
    playtest=Real(_, 0.001, 1e6, "the effort of a playtest; 1 is about a minute"),
    want=Words(_, "for `tune`: the wants, such as [turns=30,winner.p1=0.5+-0.01]"),
    settings=Whole(_, 1, 100_000, "for `tune`: the most settings to try"),
    plain=Flag(_, "play in plain Python"),
    log=Flag(_, "false plays and prints, and stores nothing"),
    resume=Flag(_, "false ignores checkpoints"),
    patience=Real(_, 0, 1e7, "seconds to wait for lost workers or a lost store"),
)
PRECISION = _schema(
    DEFAULTS["precision"],
    outcome=Text(_, "the outcome to watch; by default the game's length"),
    value=Text(_, "watch the probability of this value, and not the mean"),
    absolute=Real(_, 1e-12, MAX_COUNT, "stop when the interval is within ± this"),
    relative=Real(_, 1e-9, 1, "stop when it is within ± this share of the estimate"),
    confidence=Real(_, 0.5, 0.999999, "the level of the interval"),
    minimum=Whole(_, 1, MAX_TRIALS, "the least number of games, for outcomes with rare jackpots"),
    difference=Flag(_, "with paired=true, watch each cell's difference from the first"),
)
_CHUNK = Whole(_, 1, 10**12, "trials a task; by default fitted to the game's speed")
CLUSTERS = {
    "local": _schema(
        _defaults("cluster/local"),
        workers=Whole(_, 1, 1024, "cores to use; by default all"),
        chunk=_CHUNK,
        dashboard=Flag(_, "serve Dask's dashboard, to everyone on this machine"),
    ),
    "remote": _schema(
        _defaults("cluster/remote"),
        address=Text(_, "the scheduler, such as tcp://HOST:8786"),
        scheduler_file=Text(_, "the file that `dask scheduler --scheduler-file` wrote"),
        timeout=Real(_, 0.1, 86_400, "seconds to wait for the scheduler and a first worker"),
        workers=Whole(_, 1, 1_000_000, "cores to use; by default all"),
        chunk=_CHUNK,
    ),
    "slurm": _schema(
        _defaults("cluster/slurm"),
        workers=Whole(_, 1, 1_000_000, "cores to ask for, in all"),
        chunk=_CHUNK,
        cores=Whole(_, 1, 1024, "cores a job"),
        memory=Text(_, "memory a job"),
        walltime=Text(_, "time limit of a job"),
        queue=Text(_, "the partition"),
        account=Text(_, "the account to charge"),
        interface=Text(_, "the network interface that nodes can reach, such as ib0"),
        timeout=Real(_, 0.1, 1e7, "seconds to wait in the queue"),
        dashboard=Flag(_, "serve Dask's dashboard, to everyone on this machine"),
        options=Data(_, "further arguments of dask_jobqueue.SLURMCluster"),
    ),
}


def group_of(tree: Mapping[str, object], name: str) -> dict[str, Any]:
    keys = tree.get(name) or {}
    if not isinstance(keys, Mapping):
        example = "precision.absolute=0.1" if name == "precision" else f"{name}.KEY=VALUE"
        raise BadInput(f"{name}={keys} is not allowed. Set its keys, as in {example}.")
    return {str(key): value for key, value in keys.items()}


def read_tags(given: Mapping[str, object]) -> dict[str, str]:
    for name in given:
        is_reserved = name.startswith(("mlflow.", "cardlab.", "verdict."))
        if is_reserved or not re.fullmatch(r"\w[\w .-]{0,199}", name):
            raise BadInput(
                f"tags.{name} is not allowed. A tag's name has letters, digits, spaces, dots and "
                "dashes, and does not begin with mlflow., cardlab. or verdict."
            )
    return {name: written(value) for name, value in given.items()}


def _changed(given: Mapping[str, object], schema: Mapping[str, Option]) -> dict[str, Any]:
    return {k: v for k, v in given.items() if k not in schema or v != schema[k].default}


@dataclass(frozen=True)
class Cluster:
    """Where games are played. `CLUSTERS` says which fields each kind uses."""

    kind: str
    workers: int | None
    chunk: int | None
    dashboard: bool = False
    timeout: float = 30.0
    address: str | None = None
    scheduler_file: str | None = None
    cores: int = 1
    memory: str | None = None
    walltime: str | None = None
    queue: str | None = None
    account: str | None = None
    interface: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)


def read_cluster(given: Mapping[str, Any]) -> Cluster:
    kind = Choice(*CLUSTERS).read("cluster.kind", given.get("kind", "local"))
    given = _changed(given, CLUSTERS["local"])  # `cluster.kind=slurm` lands on top of local.yaml
    for key in set(given) - {"kind", *CLUSTERS[kind]}:
        for other, schema in CLUSTERS.items():
            if key in schema:
                raise BadInput(f"cluster={kind} has no key '{key}'. Add cluster={other}.")
    cluster = Cluster(**read_keys("cluster", {"kind": Choice(kind), **CLUSTERS[kind]}, given))
    if kind == "remote" and bool(cluster.address) == bool(cluster.scheduler_file):
        raise BadInput(
            "cluster=remote needs one of cluster.address=tcp://HOST:8786 and "
            "cluster.scheduler_file=PATH."
        )
    return cluster


@dataclass(frozen=True)
class Precision:
    """A budget given as the half-width of an interval. With a `value`, of a probability."""

    outcome: str
    value: str | float | None
    absolute: float | None
    relative: float | None
    confidence: float
    minimum: int | None = None
    difference: bool = False
    exact_interval: bool = False  # for a probability; configs of format 1 used the normal one
    ratio: str | None = None  # such as won/bet, if `outcome` is the name of a ratio

    @property
    def keys(self) -> dict[str, Any]:
        return {
            k: v
            for k, v in vars(self).items()
            if k not in ("exact_interval", "ratio") and v is not None and v is not False
        }

    def __str__(self) -> str:
        what = f"P({self.outcome} = {self.value})"
        width = f"{self.absolute:g}" if self.absolute else f"{100 * (self.relative or 0):g}%"
        if self.value is None:
            what = self.outcome if self.ratio else f"mean {self.outcome}"
        return f"{'the difference in ' if self.difference else ''}{what} to ±{width}"


def read_precision(
    given: Mapping[str, Any], cell: Cell, ratios: Sequence[Ratio] = ()
) -> Precision | None:
    if not _changed(given, PRECISION):
        return None
    if str(given.get("relative")).endswith("%"):
        percent = Real(1, 1e-7, 100).read("precision.relative", given["relative"][:-1])
        given = {**given, "relative": (percent or 0) / 100}
    keys = read_keys("precision", PRECISION, given)
    if (keys["absolute"] is None) == (keys["relative"] is None):
        raise BadInput("Give one of precision.absolute=0.1 and precision.relative=0.01.")
    name, value = keys["outcome"] or cell.length, keys["value"]
    for ratio in (ratio for ratio in ratios if ratio.name == name):
        if value is not None:
            raise BadInput(f"{name} is a ratio, and has no values. Remove precision.value.")
        return Precision(**keys, ratio=str(ratio))
    if name not in cell.outcomes:
        known = [*cell.outcomes, *(ratio.name for ratio in ratios)]
        raise BadInput(f"precision.outcome={name} is no outcome. {nearest(name, known)}")
    kind = cell.outcomes[name]
    if isinstance(kind, Label):
        if value is None:
            raise BadInput(f"{name} has no mean. Add precision.value={kind.words[0]}.")
        value = Choice(*kind.words).read("precision.value", value)
    elif isinstance(kind, YesNo):
        value = int(Flag(True).read("precision.value", value or "true"))
    elif value is not None:
        value = (Whole if kind.scale == 1 else Real)(0, -MAX_COUNT, MAX_COUNT).read(
            "precision.value", value
        )
    if keys["difference"] and value is not None and not isinstance(kind, Label | YesNo):
        raise BadInput("precision.difference watches a mean or a label. Remove precision.value.")
    return Precision(**{**keys, "outcome": name, "value": value}, exact_interval=value is not None)
