"""One self-contained HTML page for a study. Jinja escapes every value."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from markupsafe import Markup

import cardlab
from cardlab.pipeline.analysis.findings import Plot, Sheet, shown
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.reports.answers import headline, question_of
from cardlab.pipeline.reports.terminal import caveats

MOST_ROWS, OPEN_ROWS = 1000, 40
TEMPLATES = Path(__file__).parents[1] / "templates"


def shared_params(cells: Iterable[Mapping[str, object]]) -> dict[str, str]:
    """The keys that have one value in the parameters of every cell."""
    every = [{k: written(v) for k, v in params.items()} for params in cells] or [{}]
    return {k: v for k, v in every[0].items() if all(other.get(k) == v for other in every)}


def _with_code(text: str) -> Markup:
    """What stands between backticks is set as code."""
    parts = enumerate(re.split(r"`([^`]+)`", text))
    return Markup().join(Markup("<code>%s</code>") % part if n % 2 else part for n, part in parts)


def page(
    template: str,
    study: Results,
    pictures: Sequence[tuple[Plot, bytes]],
    sheets: Sequence[Sheet],
    reproduce: str = "",
) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shown": shown, "with_code": _with_code}
    return environment.get_template(template).render(
        study=study,
        question=question_of(study),
        headline=headline(study),
        caveats=caveats(study),
        unsuited=[fit for fit in study.fits if fit.lack_of_fit and not fit.lack_of_fit.suits],
        pictures=[(plot, base64.b64encode(png).decode()) for plot, png in pictures],
        sheets=sheets,
        params=shared_params(cell.params for cell in study.all_cells),
        reproduce=reproduce,
        most_rows=MOST_ROWS,
        open_rows=OPEN_ROWS,
        version=cardlab.__version__,
    )
