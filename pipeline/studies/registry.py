"""The kinds of study by name, and which of them a request asks for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from cardlab.pipeline.config.settings import group_of, read_cluster, read_tags
from cardlab.pipeline.plan.expansion import study_module
from cardlab.pipeline.plan.origin import HARMLESS
from cardlab.pipeline.plan.plan import Plan, load_study
from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.plan.stored import from_config
from cardlab.pipeline.study import Study
from cardlab.sims.errors import BadInput, nearest

# Each name, with its module in this package and its class.
STUDIES = {
    "grid": "grid.study:GridStudy",
    "learn": "learn.study:LearnStudy",
    "solve": "solve.study:SolveStudy",
    "playtest": "playtest.study:PlaytestStudy",
    "matchups": "matchups.study:MatchupsStudy",
    "tune": "tune.study:TuneStudy",
}


def kind_named(name: str) -> Callable[..., Study]:
    """It takes a request, and checks all that can be checked before any game is played."""
    if name not in STUDIES:
        raise BadInput(f"There is no kind of study '{name}'. {nearest(name, STUDIES)}")
    module, cls = STUDIES[name].split(":")
    return getattr(import_module(f"{__package__}.{module}"), cls)


def study_for(request: Request) -> Study:
    """That of `cardlab run`: a grid, unless a key or the study module's KIND asks for another."""
    if request.keys["want"]:
        raise BadInput("This asks for a search. Use `cardlab tune`, or add 'want=[]'.")
    if request.keys["playtest"]:
        return kind_named("playtest")(request)
    module = study_module(request)
    return kind_named(load_study(module).get("KIND", "grid") if module else "grid")(request)


def study_from(request: Request) -> Study:
    """That of `cardlab run --from`. Unless a change bears on the games, it has the stored cells."""
    assert request.origin
    config, keys = request.origin.config, request.keys if request.overrides else {}
    changed = {setting.key.partition(".")[0] for setting in request.grid.typed}
    if changed <= set(HARMLESS):
        plan = from_config(config, request.origin.trust_code, request.command("run"))
        tree = next(request.grid.trees())[1]
        given = {key: keys[key] for key in changed - {"cluster", "tags"}}
        cluster, tags = read_cluster(group_of(tree, "cluster")), read_tags(group_of(tree, "tags"))
        return Study(replace(plan, cluster=cluster, tags=tags, **given))
    module = study_module(request)
    if module and load_study(module).get("CHOOSES_ITS_CELLS"):
        raise BadInput(
            f"{request.origin.name} chose its own cells, so they cannot be changed one by one. "
            f"Add the changes to the command that made it: {config['command']}"
        )
    return study_for(request)


def make_plan(overrides: Sequence[str], config_dirs: Sequence[str | Path] = ()) -> Plan:
    return study_for(Request(overrides, config_dirs)).plan
