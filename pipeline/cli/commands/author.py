"""`new` and `check`, for the author of a game."""

import re
from argparse import Namespace
from pathlib import Path

from cardlab.pipeline.cli.commands import Output, warn
from cardlab.pipeline.execution.compilation import why_plain
from cardlab.pipeline.plan.expansion import make_plan
from cardlab.sims.checks import conformance
from cardlab.sims.errors import BadInput, Failure, TrialFailed

TEMPLATES = Path(__file__).parents[2] / "templates"
MOST_TRIALS, FEWEST_TRIALS = 200, 40


def do_new(args: Namespace, output: Output) -> None:
    given = Path(args.name.removesuffix(".py"))
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,60}", given.name) or not given.parent.is_dir():
        raise BadInput(
            f"'{args.name}' cannot name a game. Use letters, digits and underscores, as in "
            "my_game, in a folder that exists."
        )
    files = {given.with_suffix(suffix): f"new_game{suffix}.txt" for suffix in (".py", ".yaml")}
    for path in (path for path in files if path.exists()):
        raise BadInput(f"{path} exists already. Choose another name, or move that file.")
    for path, template in files.items():
        with path.open("x", encoding="utf-8") as file:
            file.write((TEMPLATES / template).read_text("utf-8").replace("NAME", given.name))
    game, experiment = (path if path.is_absolute() else f"./{path}" for path in files)
    print(
        f"Wrote {game} and {experiment}. Next:\n"
        f"  cardlab play game={game}\n"
        f"  cardlab check {game}\n"
        f"  cardlab run game={game} game.hand=3,4,5\n"
        f"  cardlab run experiment={experiment}"
    )


def do_check(args: Namespace, output: Output) -> None:
    points = make_plan([*args.overrides, f"game={args.file}"], args.config_dir).points
    for point in points:
        if not point.cell.plain and (notice := why_plain(point.cell)):
            warn(notice)
        for title, cell in conformance.variations(point.cell):
            trials = MOST_TRIALS if cell is point.cell else FEWEST_TRIALS
            try:
                conformance.check(cell, trials)
            except TrialFailed as failure:
                words = [
                    f"game={args.file}",
                    *args.overrides,
                    *([title] if cell is not point.cell else []),
                ]
                raise Failure(
                    f"{point.label}, {title}, failed in {failure}\n"
                    f"To replay it: cardlab play {' '.join(words)} --trial {failure.trial}"
                ) from None
            print(f"ok  {point.label}, {title}: {trials} trials")
    print(f"{args.file} passes: {', '.join(conformance.CHECKS)}.")
