"""A stored study, looked at anew. Games are played again only for a joint count that was not kept."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.config.compose import Tree
from cardlab.pipeline.config.formulas import faults, read_fits
from cardlab.pipeline.config.ratios import read_ratios, written_ratios
from cardlab.pipeline.config.settings import group_of, read_cluster, read_tags
from cardlab.pipeline.execution.compilation import ready
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.execution.session import Session
from cardlab.pipeline.plan.expansion import check_joint, check_needs, check_ratios, question_of
from cardlab.pipeline.plan.plan import checked_fits, load_study, study_source, views_for
from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.plan.stored import (
    FORMAT,
    from_config,
    source_of,
    source_to_json,
    stored_versions,
)
from cardlab.pipeline.reports.study_result import StudyResult, analysed
from cardlab.pipeline.tracking.loading import StoredRun
from cardlab.pipeline.tracking.recorder import Manifest, Recorder, status_after
from cardlab.pipeline.tracking.store import Store
from cardlab.sims.errors import BadInput, Failure, nearest
from cardlab.sims.loading.cell import View
from cardlab.sims.loading.source import Source

KEYS = ("fits", "ratios", "study", "outcome", "question", "joint", "name", "tags")
OF_THE_LAUNCH = ("cluster", "log", "patience")


def _words(cell: CellResult) -> dict[str, tuple[str, ...]]:
    return {name: column.words for name, column in cell.columns.items()}


def _asking(cells: Sequence[CellResult], tree: Tree) -> list[CellResult]:
    """In a grid of several games, a fit or a ratio goes to the cells that have its outcomes."""
    replaces = tree.get("fits") is not None
    fits = read_fits(tree["fits"] if replaces else []) + read_fits(tree.get("+fits", []))
    ratios = read_ratios(tree.get("ratios"))
    check_ratios(ratios, list(map(_words, cells)))
    for fit in fits:
        if cells and all(any(faults(fit, _words(cell), cell.variables)) for cell in cells):
            checked_fits([fit], _words(cells[0]), cells[0].variables)  # raises, with the reason
    found = []
    for cell in cells:
        words = _words(cell)
        carried = [fit for fit in fits if not any(faults(fit, words, cell.variables))]
        asked = checked_fits([*(() if replaces else cell.asked), *carried], words, cell.variables)
        own = [*cell.asked_ratios, *(one for one in ratios if not any(one.faults(words)))]
        named = {ratio.name: ratio for ratio in own}
        found.append(
            replace(cell, asked=asked, asked_ratios=(*named.values(),), played=0, run_id=None)
        )
    return found


def _not_kept(cell: CellResult, views: Sequence[View]) -> Iterator[View]:
    if cell.error:
        return
    yield from (v for v in views if not any(set(v) <= set(kept) for kept in cell.tally.tables))
    if any(key.startswith("paired ") for key in cell.tally.moments):
        lacking = (one for one in cell.asked_ratios if f"paired {one}" not in cell.tally.moments)
        yield from (ratio.outcomes for ratio in lacking)


class Reanalysis:
    """Making one checks all that was asked, and plays nothing."""

    def __init__(self, run: StoredRun, request: Request, trust_code: bool) -> None:
        self.run, self.trust_code = run, trust_code
        self.changed = {setting.key.partition(".")[0] for setting in request.grid.typed}
        for key in self.changed - {*KEYS, *OF_THE_LAUNCH}:
            raise BadInput(
                f"`analyse` takes {', '.join(KEYS)}, and not {key}. To play other games, "
                f"use `cardlab run --from {run.name}`."
            )
        self.keys, self.tree = request.keys, next(request.grid.trees())[1]
        self.stored, old = run.config(), run.study()
        module = self._module()
        names = load_study(module) if module else {}
        cells = _asking(old.all_cells, self.tree)
        outcomes = {frozenset(cell.columns) for cell in cells}
        joint = [*self.keys["joint"], *map(list, names.get("JOINT", []))]
        check_needs(module, names, outcomes)
        check_joint(joint, outcomes)
        known = list({name: None for c in cells for name in (*c.columns, *_ratio_names(c))})
        if self.keys["outcome"] not in (None, *known):
            outcome = self.keys["outcome"]
            raise BadInput(f"outcome={outcome} is unknown. {nearest(outcome, known)}")
        self.views = [views_for(c.columns, c.asked, c.asked_ratios, joint) for c in cells]
        question = question_of(names) if "study" in self.changed else old.question
        source = run.name if run.folder else run.name[:12]
        trust = ["--trust-code"] if trust_code else []
        self.study = StudyResult(
            name=self.keys["name"] or old.name,
            command=replace(request, overrides=[source, *request.overrides, *trust]).command(
                "analyse"
            ),
            all_cells=cells,
            axes=old.axes,
            decks=[] if cells else self.stored["decks"],
            question=self.keys["question"] or question,
            outcome=self.keys["outcome"] if "outcome" in self.changed else old.outcome,
            module=module,
            design=old.design,
            search=self.stored.get("search", {}),
        )

    def _module(self) -> Source | None:
        if "study" in self.changed:
            return study_source(self.keys["study"]) if self.keys["study"] else None
        entry = self.stored["study"]
        return source_of(entry, self.trust_code, study_source) if entry else None

    def _config(self) -> dict[str, Any]:
        """The stored one with the new questions. Its versions are those of its counts."""
        study = self.study
        fits = list(dict.fromkeys(fit for cell in study.all_cells for fit in cell.asked))
        cells = [
            {
                **stored,
                "fits": list(map(fits.index, cell.asked)),
                "ratios": written_ratios(cell.asked_ratios),
                "joint": list(map(list, dict.fromkeys([*map(tuple, stored["joint"]), *views]))),
            }
            for stored, cell, views in zip(
                self.stored["cells"], study.all_cells, self.views, strict=True
            )
        ]
        return {
            **self.stored,
            "format": FORMAT,
            "counted_in_format": self.stored.get("counted_in_format", self.stored["format"]),
            "versions": stored_versions(self.stored),
            **{key: getattr(study, key) for key in ("name", "command", "question", "outcome")},
            "tags": {**self.stored.get("tags", {}), **read_tags(group_of(self.tree, "tags"))},
            "study": source_to_json(study.module) if study.module else None,
            "fits": [fit.to_json() for fit in fits],
            "cells": cells,
        }

    def _with_counts(self, config: Mapping[str, object], progress: Progress) -> list[CellResult]:
        cells = list(self.study.all_cells)
        lacking = {n: list(_not_kept(cell, self.views[n])) for n, cell in enumerate(cells)}
        lacking = {n: views for n, views in lacking.items() if views}
        if not lacking:
            with suppress(BadInput):  # without trust, the study has the common figures
                points = from_config(config, self.trust_code).points
                return [replace(c, point=point) for c, point in zip(cells, points, strict=True)]
            return cells
        apart = dict.fromkeys(" and ".join(view) for views in lacking.values() for view in views)
        progress.say(
            f"The run did not count {', or '.join(apart)} together, so "
            f"{sum(cells[n].trials for n in lacking):,} of its games must be played again."
        )
        points = from_config(config, self.trust_code).points
        again = list(ready([points[n] for n in lacking], progress.say).values())
        cluster = read_cluster(group_of(self.tree, "cluster"))
        with Session(cluster, self.keys["patience"], progress) as session:
            played = session.play(again)
        for n, new in zip(lacking, played, strict=True):
            if new.digest != cells[n].digest:
                raise Failure(
                    f"{new.label} does not play as it did, so its new counts would not belong to "
                    f"the stored ones. `cardlab reproduce {self.run.name}` says what has changed."
                )
            tally = replace(new.tally, records=cells[n].tally.records)
            cells[n] = replace(cells[n], tally=tally, played=new.played)
        return [replace(cell, point=point) for cell, point in zip(cells, points, strict=True)]

    def launch(
        self,
        store: Store | None,
        progress: Progress,
        known: Callable[[StudyResult], None] = lambda result: None,
    ) -> StudyResult:
        """`known` gets the result before it is recorded."""
        config = self._config()
        study = analysed(replace(self.study, all_cells=self._with_counts(config, progress)))
        known(study)
        if not (store and self.keys["log"]):
            return study
        params, tags = [c.params for c in study.all_cells], {"cardlab.analyses": self.run.name}
        recorder = Recorder(store, Manifest(config, params, tags, self.keys["patience"]))
        try:
            recorder.describe()
            return recorder.finish(study)
        except BaseException as error:
            recorder.abandon(status_after(error))
            raise


def _ratio_names(cell: CellResult) -> list[str]:
    return [ratio.name for ratio in cell.asked_ratios]
