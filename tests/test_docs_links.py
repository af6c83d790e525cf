import re
from pathlib import Path

import pytest

from cardlab import kit
from cardlab.pipeline.cli import COMMANDS

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((\S+?)\)", page.read_text("utf-8"))
    ):
        path = page.parent / target if target else page
        assert path.is_file(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_command_and_every_name_of_the_kit_is_documented():
    commands, reference = (
        (ROOT / f"docs/{page}.md").read_text("utf-8") for page in ("results", "kit")
    )
    assert [name for name in COMMANDS if f"`{name}" not in commands] == []
    methods = [
        name for kind in (kit.Table, kit.Pile, kit.Card) for name in vars(kind) if name[0].islower()
    ]
    assert [name for name in methods if f".{name}" not in reference] == []
