"""The later rounds of a playtest: measures with the strongest players, and then trials of cures."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.plan.expansion import make_plan
from cardlab.pipeline.plan.plan import Plan, Point
from cardlab.pipeline.plan.playtest_cells import Variant, among_equals, match, searchable
from cardlab.pipeline.playtest.cures import AS_IT_IS, changes_for, flaws_of
from cardlab.pipeline.playtest.measures import TRIED, WITHOUT, Playtest, is_search, peeking
from cardlab.sims.agents.learned.layout import layout_of
from cardlab.sims.errors import BadInput
from cardlab.sims.loading.bots import Bots
from cardlab.sims.loading.cell import Cell

MOST_PICKS, MOST_NEED_DEALS = 24, 20_000


def shunning(cell: Cell, learner: str, pick: str) -> Cell:
    """One learned player goes without the pick, and plays the same deals with it."""
    usual = match(cell, learner, learner)
    return replace(match(cell, f"{learner}{WITHOUT}{pick}", learner), baseline=usual)


def picks_of(cell: Cell) -> list[str]:
    """Words, and the cards of a deck that has few different ones."""
    named, faces = layout_of(cell).named, dict.fromkeys(face.name for face in cell.deck.faces)
    words = [name for name in named.values() if name not in faces]
    offered = [name for name in faces if name in named.values()]
    return (offered * (len(offered) + len(words) <= MOST_PICKS) + words)[:MOST_PICKS]


def _measuring(variant: Variant, test: Playtest) -> Iterator[Point]:
    cell, best = variant.cell, test.player
    quick = [name for name in test.strengths if not is_search(name) and name != "random"]
    for name, share in zip(dict.fromkeys([best, *quick, "random"]), (0.2, 0.06), strict=False):
        if cell.bots == Bots() and name != "mcts:32":
            yield variant.point(among_equals(cell, name), share, f"equal players, {name}")
    peek, honest = peeking(best)
    hosts = test.hosts_of_peek
    pairs = (
        [(best, "random"), (peek, hosts), (honest, hosts)]
        if test.by_shares
        else [(peek, peek), (honest, honest)]
    )
    yield from (
        variant.match(*pair, 0.035) for pair in dict.fromkeys(pairs) if pair not in test.matches
    )
    picks = picks_of(cell)
    for n, pick in enumerate(picks):
        one = replace(shunning(cell, variant.learner, pick), explained=not n)
        point = variant.point(one, 0.14 / len(picks), f"without {pick}")
        yield replace(point, trials=min(point.trials, MOST_NEED_DEALS))


def _curing(plan: Plan, variant: Variant, test: Playtest) -> Iterator[Point]:
    """Each change is played by the best quick player; a learner is trained again, for less long.

    Such a learner also plays the game as it is, or its weaker play could pass for a cure.
    """
    _, _, *words = shlex.split(plan.command)
    folders = [words[n + 1] for n, word in enumerate(words) if word == "--config-dir"]
    overrides = [w for w in words if w != "--config-dir" and w not in folders]
    tried: dict[tuple[str, str | None], Cell] = {}
    for flaw in flaws_of(test):
        for change in changes_for(flaw, variant.cell):
            with suppress(BadInput):  # the game refuses it
                changed = make_plan([*overrides, change, "playtest=null", "study=null"], folders)
                tried[change, flaw.pick] = replace(
                    changed.points[0].cell, shared_key=variant.cell.shared_key
                )
    learner = variant.shape.learner(0.2 * variant.seconds / max(len(tried), 4))
    player = (
        test.hosts_of_peek if searchable(variant.cell) and variant.cell.bots == Bots() else None
    )
    player = learner if player == variant.learner else player
    picks = dict.fromkeys(pick for _, pick in tried if pick or player == learner)
    tried |= {(AS_IT_IS, pick): variant.cell for pick in picks}
    for (change, pick), cell in tried.items():
        one = shunning(cell, learner, pick) if pick else among_equals(cell, player)
        label = f"{change}{TRIED}{f'without {pick}' if pick else 'equal players'}"
        point = variant.point(replace(one, diary=False), 0.12 / max(len(tried), 4), label)
        yield replace(point, trials=min(point.trials, MOST_NEED_DEALS))


def next_points(plan: Plan, study: Results, progress: Progress) -> list[Point]:
    """None once all rounds are played. Cures are looked for only where there is no grid."""
    played, found = {cell.label for cell in study.all_cells}, list[Point]()
    tests = [
        Playtest(
            "", [c for c in study.cells if c.label.startswith(one.prefix) and TRIED not in c.label]
        )
        for one in plan.variants
    ]
    for variant, test in zip(plan.variants, tests, strict=True):
        first = (
            {point.label for point in variant.first_points()} if searchable(variant.cell) else None
        )
        if first == {cell.label for cell in test.cells}:
            progress.tell(f"{variant.prefix}Measuring with {test.player}, the strongest player.")
            found += _measuring(variant, test)
    if found or len(tests) != 1 or any(TRIED in label for label in played):
        return found
    if found := list(_curing(plan, plan.variants[0], tests[0])):
        progress.tell(f"Trying {len(found)} changes on small samples.")
    return found
