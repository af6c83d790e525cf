"""What becomes of Hydra's own settings: the sweep, the cluster and the store are cardlab's."""

from collections.abc import Iterator, Mapping
from typing import Any

from cardlab.sims.errors import BadInput

SWEEP = "hydra.sweeper.params"
_FOLDERS = "cardlab writes no folder for a job, and keeps the run in MLflow"
_LOGS = "cardlab does not log through Hydra"
_ALWAYS = "cardlab always runs the whole grid"
HARMLESS = {
    **dict.fromkeys(["run", "sweep", "output_subdir", "output", "job.chdir", "job.name"], _FOLDERS),
    **dict.fromkeys(["job_logging", "hydra_logging", "verbose", "help", "hydra_help"], _LOGS),
    "job.config": _FOLDERS,
    "mode": _ALWAYS,
}
INSTEAD = {
    "sweeper": "Give the axes in `grid` or in hydra.sweeper.params.",
    "launcher": "Choose where games are played with cluster=local, remote or slurm.",
    "searchpath": "Name a folder of your own with --config-dir.",
}


def notice_for(key: str, value: object) -> str:
    """For a harmless `hydra.…` key or `hydra/…` group. Any other is refused."""
    name = key[len("hydra.") :].replace("/", ".")
    reason = next((r for k, r in HARMLESS.items() if f"{name}.".startswith(f"{k}.")), None)
    if name in ("sweeper", "launcher") and value == "basic":
        reason = _ALWAYS
    if reason:
        return f"{key} has no effect: {reason}."
    instead = INSTEAD.get(name.partition(".")[0], "")
    raise BadInput(f"{key}={value} cannot be honoured by cardlab. Remove it. {instead}".strip())


def flattened(node: object, key: str = "hydra") -> Iterator[tuple[str, Any]]:
    """Each key under `hydra:` in full. A sweep's parameters stay one value."""
    if isinstance(node, Mapping) and key != SWEEP:
        for name, inner in node.items():
            yield from flattened(inner, f"{key}.{name}")
    else:
        yield key, node
