"""What happens in this card game if I change that? Exact answers, and honest error bars."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "4.0.0"

if TYPE_CHECKING:
    from cardlab.pipeline.analysis.cell_result import CellResult
    from cardlab.pipeline.analysis.findings import Answer, Estimate, Finding, Plot, Sheet
    from cardlab.pipeline.analysis.fit_result import FitResult
    from cardlab.pipeline.api import (
        StudyFailed,
        analyse,
        learn,
        load,
        matchups,
        playtest,
        run,
        runs,
        solve,
        start,
        tune,
    )
    from cardlab.pipeline.game_in_play import GameInPlay
    from cardlab.pipeline.reports.study_result import StudyResult as Study
    from cardlab.sims.errors import BadInput, CardlabError, Failure

__all__ = [
    "Answer",
    "BadInput",
    "CardlabError",
    "CellResult",
    "Estimate",
    "Failure",
    "Finding",
    "FitResult",
    "GameInPlay",
    "Plot",
    "Sheet",
    "Study",
    "StudyFailed",
    "analyse",
    "learn",
    "load",
    "matchups",
    "playtest",
    "run",
    "runs",
    "solve",
    "start",
    "tune",
]
_MODULES = (
    "sims.errors",
    "pipeline.analysis.findings",
    "pipeline.analysis.fit_result",
    "pipeline.analysis.cell_result",
    "pipeline.reports.study_result",
    "pipeline.api",
)


def __getattr__(name: str) -> Any:
    """Names load on first use, so that a worker or `--help` never imports the pipeline."""
    inner = "StudyResult" if name == "Study" else name
    for module in _MODULES if name in __all__ else ():
        if hasattr(found := import_module(f"{__name__}.{module}"), inner):
            return getattr(found, inner)
    raise AttributeError(f"module 'cardlab' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
