"""What a study gave, as one frozen value: the same whether it was just played or loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Finding, Plot, Sheet
from cardlab.pipeline.analysis.fit_result import FitResult
from cardlab.pipeline.analysis.fits import fit_cells
from cardlab.pipeline.analysis.pairing import Difference, from_first
from cardlab.pipeline.config.designs import GRID
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.plan.plan import Plan
from cardlab.pipeline.plan.stored import FORMAT
from cardlab.sims.loading.cell import digest_of
from cardlab.sims.loading.source import Source


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    name: str
    command: str
    all_cells: Sequence[CellResult]
    axes: Sequence[str] = ()
    decks: Sequence[Mapping[str, Any]] = ()
    question: str | None = None
    outcome: str | None = None
    module: Source | None = None
    design: str = GRID
    run_id: str | None = None
    link: str | None = None
    report: str | None = None  # the address of report.html
    whole: bool = True  # false for one cell that stands for itself, apart from its grid
    # What the study module gave, and why it or a plot failed.
    findings: list[Finding] = field(default_factory=list)
    own_sheets: Sequence[Sheet] = ()
    own_plots: Sequence[Plot] = ()
    faults: Sequence[str] = ()
    answer: str | None = None
    extras: Mapping[str, Any] = field(default_factory=dict)  # further fields of the JSON
    cell_extras: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by a cell's label
    search: Mapping[str, Any] = field(default_factory=dict)  # what a study kept for its report

    def __repr__(self) -> str:
        return f"<study {self.name}: {len(self.all_cells)} cells, run {self.run_id}>"

    @classmethod
    def of(cls, plan: Plan, cells: Sequence[CellResult]) -> Self:
        asked = (plan.axes, plan.decks, plan.question, plan.outcome, plan.study, plan.design)
        return cls(plan.name, plan.command, cells, *asked, search=plan.search)

    @cached_property
    def cells(self) -> list[CellResult]:
        """The cells that were played to their end. `all_cells` has the failed ones too."""
        return [cell for cell in self.all_cells if not cell.error]

    @property
    def fits(self) -> list[FitResult]:
        """The fits across the grid. Each cell has its own as well."""
        asked = dict.fromkeys(fit for c in self.cells for fit in c.asked if fit.scope == "grid")
        groups = ((fit, [cell for cell in self.cells if fit in cell.asked]) for fit in asked)
        return [one for fit, cells in groups if self.whole for one in fit_cells(fit, cells)]

    @cached_property
    def differences(self) -> list[Difference]:
        """Of each paired cell from the first."""
        return list(from_first(self.all_cells))

    @property
    def surprises_first(self) -> list[Finding]:
        return sorted(self.findings, key=lambda f: ("fails", "undecided", "holds").index(f.verdict))

    @property
    def errors(self) -> list[str]:
        """Why cells, the study module or plots failed. Empty if all went well."""
        failed = [f"{c.label} failed in {c.error['message']}" for c in self.all_cells if c.error]
        return [*failed, *self.faults]

    @cached_property
    def digest(self) -> str:
        """Of the cells' digests, in any order. A study of decks alone has that of its tables."""
        if self.all_cells:
            return digest_of(sorted(cell.digest or "" for cell in self.all_cells))
        return digest_of(
            [[list(map(written, row)) for row in s.flat()[1]] for s in self.own_sheets]
        )

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        flat = {sheet.name: sheet.flat() for sheet in self.own_sheets}
        return {
            **self.extras,
            "extras": list(self.extras),
            "answer": self.answer,
            "differences": [difference.to_json() for difference in self.differences],
            "format": FORMAT,
            "run_id": self.run_id,
            "name": self.name,
            "question": self.question,
            "command": self.command,
            "digest": self.digest,
            "axes": list(self.axes),
            "design": self.design,
            "outcome": self.outcome,
            "errors": self.errors,
            "findings": [finding.to_json() for finding in self.findings],
            "fits": [fit.to_json() for fit in self.fits],
            "tables": {
                name: {"columns": names, "rows": rows} for name, (names, rows) in flat.items()
            },
            "cells": [{**c.to_json(), **self.cell_extras.get(c.label, {})} for c in self.all_cells],
            "cell_extras": sorted({key for one in self.cell_extras.values() for key in one}),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any], cells: Sequence[CellResult]) -> Self:
        tables = data["tables"].items()
        return cls(
            **{k: data[k] for k in ("name", "command", "axes", "question", "outcome", "run_id")},
            all_cells=cells,
            design=data.get("design", GRID),
            answer=data.get("answer"),
            extras={key: data[key] for key in data.get("extras", ())},
            cell_extras={
                cell["label"]: {
                    key: cell[key] for key in data.get("cell_extras", ()) if key in cell
                }
                for cell in data["cells"]
            },
            whole=bool(data["fits"]),
            findings=list(map(Finding.from_json, data["findings"])),
            own_sheets=[Sheet(name, "", t["columns"], t["rows"]) for name, t in tables],
            faults=data["errors"][sum(bool(cell.error) for cell in cells) :],
        )
