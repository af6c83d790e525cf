"""Results with their tables and figures, which users know as `cardlab.Study`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cardlab.pipeline.analysis.findings import Answer, Finding, Item, Plot, Sheet
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.plan.plan import load_study
from cardlab.pipeline.reports.overview import report_plots
from cardlab.pipeline.reports.report import page
from cardlab.pipeline.reports.sheets import distribution_sheet, report_sheets, summary_sheet
from cardlab.pipeline.reports.style import figure_of, png_of
from cardlab.sims.errors import BadInput

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class StudyResult(Results):
    """What `cardlab.run` and `cardlab.load` return, and what a study module's `analyse` gets."""

    def summary(self) -> pd.DataFrame:
        """A row for each outcome of each cell: n, mean, se, sd, min, median and max."""
        return _frame(summary_sheet(self))

    def distributions(self) -> pd.DataFrame:
        """A row for each value of each outcome of each cell, with its probability."""
        return _frame(distribution_sheet(self))

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables of the report, by name."""
        return {sheet.name: _frame(sheet) for sheet in report_sheets(self)}

    def figures(self) -> dict[str, Figure]:
        """The figures of the report, by name, as matplotlib figures."""
        return {plot.name: figure_of(plot) for plot in report_plots(self)}

    def _repr_html_(self) -> str:
        """What a notebook shows: the answer, the first table and the figures."""
        drawn = [(plot, png_of(figure_of(plot))) for plot in report_plots(self)]
        return page("notebook.html", self, drawn, report_sheets(self)[:1])


def _frame(sheet: Sheet) -> pd.DataFrame:
    import pandas as pd

    columns, rows = sheet.flat()
    return pd.DataFrame(rows, columns=columns)


def analysed(study: StudyResult) -> StudyResult:
    """With what its study module yields. If that fails: what it gave until then, and why."""
    module, items, faults = study.module, [], []
    if module is None or (study.all_cells and not study.cells):
        return study
    try:
        for item in load_study(module)["analyse"](study) or ():
            if not isinstance(item, Item):
                raise BadInput(
                    f"analyse yields an Answer, a Finding, a Plot or a Sheet, not {item!r}"
                )
            if isinstance(item, Sheet) and any(len(r) != len(item.columns) for r in item.rows):
                raise BadInput(f"each row of '{item.name}' needs {len(item.columns)} values")
            items.append(item)
    except Exception as error:
        if module.built_in and isinstance(error, BadInput):
            faults.append(f"study={module.name} does not suit this grid. {error}")
        else:
            faults.append(f"The study module failed. {module.blame(error)}")
    return replace(
        study,
        findings=[item for item in items if isinstance(item, Finding)],
        own_sheets=[item for item in items if isinstance(item, Sheet)],
        own_plots=[item for item in items if isinstance(item, Plot)],
        faults=faults,
        answer="\n".join(item.text for item in items if isinstance(item, Answer)) or None,
        cell_extras={
            k: v for i in items if isinstance(i, Answer) for k, v in i.cell_fields.items()
        },
        extras={k: v for item in items if isinstance(item, Answer) for k, v in item.fields.items()},
    )
