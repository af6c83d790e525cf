"""`new` and `check`, for the author of a game."""

import re
from argparse import Namespace
from pathlib import Path

from cardlab.pipeline.cli.commands import Output, warn
from cardlab.pipeline.execution.compilation import why_plain
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.checks import conformance
from cardlab.sims.checks.facts import suggestions
from cardlab.sims.checks.sight import slips_of, worded
from cardlab.sims.compiler.ir.printer import printed
from cardlab.sims.engine.compiled.kernel import program_for
from cardlab.sims.errors import BadInput, Failure, TrialFailed
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.game import built_in
from cardlab.sims.sampling.chunk import entry_for

TEMPLATES = Path(__file__).parents[2] / "templates"
MOST_TRIALS, FEWEST_TRIALS, SIGHT_GAMES = 200, 40, 24


def _template(suffix: str) -> str:
    return (TEMPLATES / f"new_game{suffix}.txt").read_text("utf-8")


def _copy_of(name: str) -> list[str]:
    """A built-in game, and an experiment that plays it."""
    return [
        built_in(name).text,
        "# cardlab run experiment=./NAME.yaml\ngame: ./NAME.py\ntrials: 10_000\n",
    ]


def do_new(args: Namespace, output: Output) -> None:
    given = Path(args.name.removesuffix(".py"))
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,60}", given.name) or not given.parent.is_dir():
        raise BadInput(
            f"'{args.name}' cannot name a game. Use letters, digits and underscores, as in "
            "my_game, in a folder that exists."
        )
    texts = _copy_of(args.origin) if args.origin else map(_template, (".py", ".yaml"))
    files = dict(zip((given.with_suffix(".py"), given.with_suffix(".yaml")), texts, strict=True))
    for path in (path for path in files if path.exists()):
        raise BadInput(f"{path} exists already. Choose another name, or move that file.")
    for path, text in files.items():
        with path.open("x", encoding="utf-8") as file:
            file.write(
                text if args.origin and path.suffix == ".py" else text.replace("NAME", given.name)
            )
    game, experiment = (path if path.is_absolute() else f"./{path}" for path in files)
    print(
        f"Wrote {game} and {experiment}. Next:\n"
        f"  cardlab play game={game}\n"
        f"  cardlab check {game}\n"
        f"  cardlab run game={game}{'' if args.origin else ' game.hand=3,4,5'}\n"
        f"  cardlab run experiment={experiment}"
    )


def _show_stage(cell: Cell, stage: str) -> None:
    cell = cell.with_counting(
        statistics=cell.shape.chooses
    )  # as players get it, with a suspension at each choice
    if notice := why_plain(cell):
        raise Failure(notice)
    program = program_for(cell, entry_for(cell))
    if stage == "types":
        print(*program.types(), sep="\n")
    else:
        print(program.text if stage == "llvm" else printed(program.ir))


def do_check(args: Namespace, output: Output) -> None:
    points = make_plan([*args.overrides, f"game={args.file}"], args.config_dir).points
    if args.show:
        return _show_stage(points[0].cell, args.show)
    told: set[str] = set()
    for point in points:
        if not point.cell.plain and (notice := why_plain(point.cell)):
            warn(notice)
        for title, cell in conformance.variations(point.cell):
            trials = MOST_TRIALS if cell is point.cell else FEWEST_TRIALS
            try:
                for slip in slips_of(cell, SIGHT_GAMES):
                    if slip.faulty_seat is not None:
                        raise TrialFailed(slip.trial, worded(cell, slip))
                    if (notice := worded(cell, slip)) not in told:
                        told.add(notice)
                        warn(notice)
                with Progress().if_slow(f"Compiling and playing {point.label}, {title}."):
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
    for point in (
        point for point in points[:1] if point.cell.shape.chooses and point.cell.shape.scores
    ):
        for text in suggestions(point.cell):
            print(text)
    print(f"{args.file} passes: {', '.join(conformance.CHECKS)}.")
