"""The commands that launch a study."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cardlab.pipeline.cli.commands import Output, warn
from cardlab.pipeline.cli.commands.composed_config import print_config
from cardlab.pipeline.config.grid import Grid
from cardlab.pipeline.config.overrides import typed, written
from cardlab.pipeline.config.settings import group_of, read_cluster
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.plan.origin import Origin
from cardlab.pipeline.plan.plan import Plan, deck_params, labels_of
from cardlab.pipeline.plan.request import Request, top_level
from cardlab.pipeline.plan.stored import from_config, read_config, stored_versions
from cardlab.pipeline.reports.text import table
from cardlab.pipeline.studies.former import with_purposes
from cardlab.pipeline.studies.registry import kind_named, study_for, study_from
from cardlab.pipeline.study import Study
from cardlab.pipeline.tracking.store import Store, our_defaults
from cardlab.sims.errors import BadInput
from cardlab.sims.loading.former import corrections_in_format_3
from cardlab.sims.loading.versions import changes_since

if TYPE_CHECKING:
    from cardlab.pipeline.analysis.results import Results


def _dry_run(plan: Plan, output: Output) -> dict[str, Any]:
    params = [point.params for point in plan.points] or list(map(deck_params, plan.decks))
    labels = [point.label for point in plan.points] or labels_of(params, plan.axes)
    cells: list[dict[str, Any]] = [
        {"label": label, "params": p} for label, p in zip(labels, params, strict=True)
    ]
    for cell, point in zip(cells, plan.points, strict=False):
        cell |= {"method": point.cell.counting.method, "trials": point.trials}
    if not output.as_json:
        keys = dict.fromkeys(key for one in params for key in one)
        varied = [k for k in keys if len({written(one.get(k)) for one in params}) > 1]
        columns = [k for k in (*plan.axes, "method", "trials") if k in keys]
        columns = list(dict.fromkeys(columns))
        rows = [
            [str(n), *(written(p[k]) if k in p else "" for k in columns)]
            for n, p in enumerate(params)
        ]
        print(f"{_size(plan)}\n", *table(["cell", *columns], rows), sep="\n")
        print(
            "\nIn every cell:",
            *(f"{k}={written(params[0][k])}" for k in keys if k not in varied and k in params[0]),
        )
    return {"name": plan.name, "axes": list(plan.axes), "cells": cells}


def _size(plan: Plan) -> str:
    games, cells = sum(point.trials for point in plan.points), len(plan.points)
    if not cells:
        return f"{plan.name}: {len(plan.decks):,} decks"
    limit = "at most " if any(point.precision for point in plan.points) else ""
    budget = f"{limit}{games:,} games" if games else "exact"
    return f"{plan.name}: {cells:,} cell{'s' if cells > 1 else ''}, {budget}"


def print_answer(study: Results) -> None:
    from cardlab.pipeline.reports.terminal import describe

    print(f"\n{describe(study)}", flush=True)


def print_study(study: Results) -> None:
    print_answer(study)
    print_links(study)


def print_links(study: Results) -> None:
    run = f"Run {study.run_id}" if study.run_id else "Not recorded"
    print(f"\n{run}, digest {study.digest[:16]}", flush=True)
    if study.report:
        print(f"Report: {study.report}", flush=True)
    if study.link:
        served = (study.report or "").startswith("http")
        print(f"MLflow{'' if served else ' (after `cardlab ui`)'}: {study.link}", flush=True)
    for error in study.errors:
        warn(f"cardlab: {error}")


def _play(asked: Study, output: Output) -> dict[str, Any]:
    from cardlab.pipeline.launch import launch

    plan, progress = asked.plan, Progress()
    store = Store(say=progress.say) if plan.log else None
    if plan.points or plan.decks:
        progress.tell(_size(plan))
    study = launch(asked, store, progress, known=print_answer)
    print_links(study)
    return study.to_json() | {"link": study.link} if output.as_json else {"errors": study.errors}


def _request(args: Namespace) -> Request:
    return Request(args.overrides, args.config_dir)


def _run_each(request: Request, args: Namespace, output: Output) -> int:
    """All the experiments of `experiment=a,b` are checked before any is played."""
    with Progress().if_slow("Checking the game, and planning the cells."):
        studies = [study_for(one) for one in request.each_experiment()]
    return _run(studies, args, output)


def do_run(args: Namespace, output: Output) -> int:
    if args.origin and args.cfg:
        raise BadInput("--cfg shows conf/, which --from does not use. Try --dry-run.")
    if args.origin:
        config, name, _ = _stored_config(args.origin)
        request = replace(_request(args), origin=Origin(name, config, args.trust_code))
        return _run([study_from(request)], args, output)
    return print_config(args) if args.cfg else _run_each(_request(args), args, output)


@our_defaults()
def do_analyse(args: Namespace, output: Output) -> int:
    from cardlab.pipeline.reanalysis import Reanalysis
    from cardlab.pipeline.tracking.loading import StoredRun

    progress, asked = Progress(), Reanalysis(StoredRun(args.run), _request(args), args.trust_code)
    study = asked.launch(Store(say=progress.say), progress, print_answer)
    print_links(study)
    output.json(study.to_json() | {"link": study.link})
    return 1 if study.errors else 0


@our_defaults()
def _stored_config(source: str) -> tuple[dict[str, Any], str, bool]:
    """That of a file or of a run, its full name, and whether it is an exported folder."""
    if Path(source).is_file() or (Path(source).suffix and not Path(source).is_dir()):
        return with_purposes(read_config(Path(source))), source, False
    from cardlab.pipeline.tracking.loading import StoredRun

    run = StoredRun(source)
    return run.config(), run.name, bool(run.folder)


def do_playtest(args: Namespace, output: Output) -> int:
    from cardlab.pipeline.studies.playtest.study import as_playtest

    return _run_each(as_playtest(_request(args)), args, output)


def do_learn(args: Namespace, output: Output) -> int:
    return _run_each(_request(args).by_verb(args.command, f"study={args.command}"), args, output)


do_solve = do_learn


def do_matchups(args: Namespace, output: Output) -> int:
    return _run([kind_named("matchups")(_request(args), args.sides)], args, output)


def do_tune(args: Namespace, output: Output) -> int:
    wants = [f"want={typed(args.want)}"] if args.want else []
    return _run([kind_named("tune")(_request(args).adding(*wants))], args, output)


def _run(studies: list[Study], args: Namespace, output: Output) -> int:
    for note in dict.fromkeys(n for one in studies for n in (*one.plan.notes, *one.plan.tips)):
        warn(note)
    if getattr(args, "dry_run", False):
        found = [_dry_run(study.plan, output) for study in studies]
    else:
        found = [_play(study, output) for study in studies]
    cells = [cell for study in found for cell in study.get("cells", [])]
    output.json(found[0] if len(found) == 1 else {"studies": found, "cells": cells})
    return 1 if any(study.get("errors") for study in found) else 0


def _differences(config: Mapping[str, Any], study: Results) -> Iterator[str]:
    from cardlab.pipeline.tracking.artifacts import digests_of

    for stored, cell in zip(config["cells"], study.all_cells, strict=True):
        old, new = stored.get("digest"), digests_of(cell)
        joint = new.get("joint_digests", {})
        changed = [k for k, v in stored.get("joint_digests", {}).items() if joint.get(k) != v]
        if old and (old != cell.digest or changed):
            yield (
                f"{cell.label} differs: stored {str(old)[:16]}, now {str(cell.digest)[:16]}."
                if old != cell.digest
                else f"{cell.label} differs in {', '.join(changed)}. Each outcome's counts are the same."
            )
            version = config["games"][stored["game"]].get("version", 1)
            for correction in cell.point.cell.game.corrections[version - 1 :] if cell.point else ():
                yield f"  A rule was corrected since: {correction}"
            if cell.point and config.get("counted_in_format", config["format"]) < 3:
                for correction in corrections_in_format_3(cell.point.cell):
                    yield f"  cardlab was corrected since: {correction}"
            if cell.point:
                for change in changes_since(stored_versions(config), cell.point.cell.versions):
                    yield f"  {change}"
    if config["digest"] != study.digest:
        yield f"The study differs: stored {str(config['digest'])[:16]}, now {study.digest[:16]}."


def do_reproduce(args: Namespace, output: Output) -> int:
    for text in args.overrides:
        if not text.lstrip("+").startswith(("cluster", "log=")):
            raise BadInput(
                f"{text} would change the study. `reproduce` takes only cluster keys, and log."
            )
    grid = Grid(args.overrides, args.config_dir)
    tree = next(grid.trees())[1]
    cluster, progress = read_cluster(group_of(tree, "cluster")), Progress()
    store = Store(say=progress.say) if top_level(grid, tree)["log"] else None
    config, source, is_exported = _stored_config(args.run)
    if is_exported and store and store.file and not store.file.exists():
        store = None  # whoever was sent a folder gets no database beside it
    stored_versions(config)
    trust = ["--trust-code"] if args.trust_code else []
    command = shlex.join(["cardlab", "reproduce", source, *trust])
    plan = replace(from_config(config, args.trust_code, command), cluster=cluster)
    if not config.get("digest"):
        raise BadInput(
            f"{source} did not finish, so it has no digest. Launch it again as you first did."
        )
    from cardlab.pipeline.launch import launch

    progress.tell(_size(plan))
    tags = {"cardlab.reproduces": Path(source).name}
    study = launch(Study(plan), store, progress, tags=tags, checkpoints=False, afresh=True)
    print_study(study)
    differences = list(_differences(config, study))
    print(*differences[:40] or [f"Reproduced: every digest equals that of {source}."], sep="\n")
    verdict: dict[str, Any] = {
        "reproduced": not differences,
        "stored_digest": config["digest"],
        "differences": differences,
    }
    verdict["paired_differences"] = [difference.to_json() for difference in study.differences]
    output.json(study.to_json() | verdict | {"link": study.link})
    return 1 if differences else 0
