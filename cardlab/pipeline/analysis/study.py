"""A played study: its cells, and all that is worked out from them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cardlab.pipeline.analysis.cells import CellResult
from cardlab.pipeline.analysis.findings import Finding, Item, Plot, Sheet
from cardlab.pipeline.analysis.fits import FitResult, fit_cells
from cardlab.pipeline.config.plan import Plan, load_study, written
from cardlab.pipeline.config.stored import FORMAT
from cardlab.sims.cell import digest_of
from cardlab.sims.errors import BadInput
from cardlab.sims.game import Source

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(eq=False)
class Study:
    """What `cardlab.run` and `cardlab.load` return, and what a study module's `analyse` gets."""

    name: str
    command: str
    all_cells: Sequence[CellResult]
    axes: Sequence[str] = ()
    decks: Sequence[Mapping[str, Any]] = ()
    question: str | None = None
    outcome: str | None = None
    module: Source | None = None
    run_id: str | None = None
    link: str | None = None
    stored: Mapping[str, Any] = field(default_factory=dict)  # the JSON of a loaded study

    def __repr__(self) -> str:
        return f"<study {self.name}: {len(self.all_cells)} cells, run {self.run_id}>"

    @staticmethod
    def of(plan: Plan, cells: Sequence[CellResult]) -> Study:
        return Study(
            plan.name,
            plan.command,
            cells,
            plan.axes,
            plan.decks,
            plan.question,
            plan.outcome,
            plan.study,
        )

    @cached_property
    def cells(self) -> list[CellResult]:
        """The cells that were played to their end. `all_cells` has the failed ones too."""
        return [cell for cell in self.all_cells if not cell.error]

    @cached_property
    def fits(self) -> list[FitResult]:
        """The fits across the grid. Each cell has its own as well."""
        asked = dict.fromkeys(fit for c in self.cells for fit in c.asked if fit.scope == "grid")
        groups = ((fit, [cell for cell in self.cells if fit in cell.asked]) for fit in asked)
        return [result for fit, cells in groups for result in fit_cells(fit, cells)]

    @cached_property
    def _analysis(self) -> tuple[list[Item], str | None]:
        """What the study module yields. If it fails, what it gave until then, and why."""
        items: list[Item] = []
        if self.module is None or (self.all_cells and not self.cells):
            return items, None
        try:
            for item in load_study(self.module)["analyse"](self) or ():
                if not isinstance(item, Item):
                    raise BadInput(f"analyse yields a Finding, a Plot or a Sheet, not {item!r}")
                if isinstance(item, Sheet) and any(len(r) != len(item.columns) for r in item.rows):
                    raise BadInput(f"each row of '{item.name}' needs {len(item.columns)} values")
                items.append(item)
        except Exception as error:
            if self.module.built_in and isinstance(error, BadInput):
                return items, f"study={self.module.name} does not suit this grid. {error}"
            return items, f"The study module failed. {self.module.blame(error)}"
        return items, None

    @cached_property
    def errors(self) -> list[str]:
        """Why cells or the study module failed. Empty if all went well."""
        if self.stored:
            return list(self.stored["errors"])
        failed = [f"{c.label} failed in {c.error['message']}" for c in self.all_cells if c.error]
        return [*failed, *filter(None, [self._analysis[1]])]

    @cached_property
    def findings(self) -> list[Finding]:
        if self.stored:
            return [Finding.from_json(finding) for finding in self.stored["findings"]]
        return [item for item in self._analysis[0] if isinstance(item, Finding)]

    @cached_property
    def own_sheets(self) -> list[Sheet]:
        return [item for item in self._analysis[0] if isinstance(item, Sheet)]

    @cached_property
    def own_plots(self) -> list[Plot]:
        return [item for item in self._analysis[0] if isinstance(item, Plot)]

    @cached_property
    def digest(self) -> str:
        """Of the cells' digests, in any order. A study of decks alone has that of its tables."""
        if self.stored:
            return str(self.stored["digest"])
        if self.all_cells:
            return digest_of(sorted(cell.digest or "" for cell in self.all_cells))
        return digest_of(
            [[list(map(written, row)) for row in s.flat()[1]] for s in self.own_sheets]
        )

    def summary(self) -> pd.DataFrame:
        """A row for each outcome of each cell: n, mean, se, sd, min, median and max."""
        from cardlab.pipeline.views.sheets import summary_sheet

        return _frame(summary_sheet(self))

    def distributions(self) -> pd.DataFrame:
        """A row for each value of each outcome of each cell, with its probability."""
        from cardlab.pipeline.views.sheets import distribution_sheet

        return _frame(distribution_sheet(self))

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables of the report, by name."""
        from cardlab.pipeline.views.sheets import report_sheets

        return {sheet.name: _frame(sheet) for sheet in report_sheets(self)}

    def figures(self) -> dict[str, Figure]:
        """The figures of the report, by name, as matplotlib figures."""
        from cardlab.pipeline.views.overview import report_plots
        from cardlab.pipeline.views.style import figure_of

        return {plot.name: figure_of(plot) for plot in report_plots(self)}

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        if self.stored:
            return dict(self.stored)
        flat = {sheet.name: sheet.flat() for sheet in self.own_sheets}
        return {
            "format": FORMAT,
            "run_id": self.run_id,
            "name": self.name,
            "question": self.question,
            "command": self.command,
            "digest": self.digest,
            "axes": list(self.axes),
            "outcome": self.outcome,
            "errors": self.errors,
            "findings": [finding.to_json() for finding in self.findings],
            "fits": [fit.to_json() for fit in self.fits],
            "tables": {
                name: {"columns": names, "rows": rows} for name, (names, rows) in flat.items()
            },
            "cells": [cell.to_json() for cell in self.all_cells],
        }


def _frame(sheet: Sheet) -> pd.DataFrame:
    import pandas as pd

    columns, rows = sheet.flat()
    return pd.DataFrame(rows, columns=columns)
