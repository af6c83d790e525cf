"""The command line. Parsing loads nothing heavy, and each command imports what it needs."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import cardlab
from cardlab.pipeline.cli.process import interrupted, run_and_exit
from cardlab.sims.errors import BadInput, CardlabError, first_line, nearest

EXAMPLES = """examples:
  cardlab run experiment=ride_the_bus
  cardlab run game=ride_the_bus 'game.start=range(6,14)' trials=1e6 seed=7
  cardlab run game=war deck.jokers=2 deck.joker_probability=0,0.5,1
  cardlab run game=shed deck=standard,new_deck,set
  cardlab run game=ride_the_bus game.start=13 method=exact

exit status: 0 done, 1 failed, 2 bad input, 130 interrupted"""

Argument = tuple[tuple[str, ...], dict[str, Any]]


def _arg(*names: str, **options: object) -> Argument:
    return names, options


def _flag(name: str, about: str) -> Argument:
    return _arg(name, action="store_true", help=about)


OVERRIDES = _arg("overrides", nargs="*", metavar="OVERRIDE", help="key=value; see `cardlab list`")
FOLDERS = _arg(
    "--config-dir",
    "-cd",
    action="append",
    default=[],
    metavar="DIR",
    help="a folder with your own game/, deck/, experiment/ or cluster/",
)
RUN = _arg(
    "run", metavar="RUN", help="a run's id, a unique prefix of it, or `last`; or an exported folder"
)
RUNS = _arg("runs", nargs="+", metavar="RUN")
JSON = _flag("--json", "print one JSON object, and all else to standard error")
CELL = _arg("--cell", help="which cell: its number from 0, or its name")
TRUST = _flag("--trust-code", "run the Python code that is stored with the run")
FROM = _arg("--from", dest="origin", metavar="RUN|FILE", help="start from this stored config")
HOST = _arg("--host", default="127.0.0.1", help="the address to listen on (default: loopback)")
ALLOW = _arg(
    "--allow",
    action="append",
    default=[],
    metavar="NAME",
    help="another name by which browsers know this machine",
)
WANT = _arg(
    "--want", action="append", default=[], help="such as turns=30, turns=30+-2 or skill=max"
)
PORT = _arg("--port", type=int, metavar="N", help="by default, the first free one")
DRY_RUN = _flag("--dry-run", "check and print the grid, and play nothing")
MULTIRUN = _arg("-m", "--multirun", action="store_true", help="accepted, and not needed")
CFG = _arg("--cfg", "-c", choices=["job"], help="print the composed config, and play nothing")
RESOLVE = _flag("--resolve", "with --cfg, fill in each ${...}")
PACKAGE = _arg("--package", "-p", metavar="KEY", help="with --cfg, only this part, such as game")
LIMIT = _arg("--limit", type=int, default=30, metavar="N", help="how many (default: 30)")
FILE, OTHER = _arg("file", metavar="FILE"), _arg("other", metavar="RUN")
SUMMARY = _flag("--summary", "a row for each outcome of each cell instead")
RECORD = _arg(
    "--trial", required=True, metavar="N", help="a number, or longest, shortest, endless or capped"
)
SEAT = _arg("--seat", metavar="N", help="only what this seat saw; seats count from 1")
SIDES = _arg("--sides", metavar="KEY,KEY", help="the options that give the two seats their sides")
SHOW = _arg("--show", choices=["types", "ir", "llvm"], help="print this stage of the compiler")
TRIAL = _arg("--trial", default="0", metavar="N", help="which trial of the seed")
DEAL = _arg("--deal", metavar="HAND/HAND", help="the cards, top first: 'A 7 K / 3 9 Q'")
CHAIN = _arg("--chain", nargs=2, metavar="CARD", help="the shortest chain between two cards")
OUT = _arg("--out", metavar="DIR", help="where the pictures go (default: here; none with --json)")
PRINT = _arg("--print", metavar="FILE.pdf", help="lay out every card at real size")
PAPER = _arg("--paper", type=str.lower, choices=["a4", "letter"], default="a4", help="for --print")

# name: (module in commands/, what it does, arguments)
COMMANDS: dict[str, tuple[str, str, list[Argument]]] = {
    "run": ("run", "play a grid, and store it in MLflow",
            [OVERRIDES, FROM, TRUST, DRY_RUN, JSON, FOLDERS, MULTIRUN, CFG, RESOLVE, PACKAGE]),
    "playtest": ("run", "is it fair, is it skill, and which card is too strong?",
                 [OVERRIDES, DRY_RUN, JSON, FOLDERS]),
    "learn": ("run", "train a player, and say what it does better than your rule",
              [OVERRIDES, DRY_RUN, JSON, FOLDERS]),
    "solve": ("run", "the best play, and what it is worth", [OVERRIDES, DRY_RUN, JSON, FOLDERS]),
    "matchups": ("run", "each deck or side against each other, and the best mix",
                 [OVERRIDES, SIDES, DRY_RUN, JSON, FOLDERS]),
    "tune": ("run", "find the rules and the deck that give what you want",
             [OVERRIDES, WANT, JSON, FOLDERS]),
    "analyse": ("run", "look at a stored study anew, with other fits, ratios or a study module",
                [RUN, OVERRIDES, TRUST, JSON, FOLDERS]),
    "list": ("listing", "games, decks, experiments and clusters, with keys", [JSON, FOLDERS]),
    "runs": ("history", "the stored studies", [LIMIT, JSON]),
    "show": ("history", "a stored study or cell", [RUN, JSON]),
    "delete": ("history", "remove studies, with their cells",
               [RUNS, _flag("--force", "those of other users too"), JSON]),
    "restore": ("history", "bring deleted studies back, with their cells", [RUNS, JSON]),
    "ui": ("ui", "serve the MLflow UI", [PORT, HOST, ALLOW]),
    "compare": ("compare", "what differs between two runs, with intervals", [RUN, OTHER, JSON]),
    "reproduce": ("run", "play a stored run or config again, and compare digests",
                  [_arg("run", metavar="RUN|FILE"), OVERRIDES, TRUST, JSON, FOLDERS]),
    "export": ("export", "one row a trial, as .parquet or .csv; or a FOLDER/ to send",
               [RUN, FILE, SUMMARY, CELL, TRUST]),
    "replay": ("play", "one trial of a stored run, move by move",
               [RUN, RECORD, SEAT, CELL, TRUST, JSON]),
    "play": ("play", "one game, move by move", [OVERRIDES, DEAL, TRIAL, CELL, JSON, FOLDERS]),
    "deck": ("survey", "a deck's cards and how they relate",
             [OVERRIDES, CHAIN, OUT, PRINT, PAPER, JSON, FOLDERS]),
    "explore": ("explore", "sliders and a live plot, in the browser",
                [OVERRIDES, PORT, HOST, FOLDERS]),
    "new": ("author", "write a game and an experiment to start from",
            [_arg("name", metavar="NAME"),
             _arg("--from", dest="origin", metavar="GAME", help="copy this built-in game")]),
    "check": ("author", "the conformance test, on a game's file",
              [FILE, OVERRIDES, SHOW, FOLDERS]),
    "checkpoints": ("history", "show the saved counts", [_flag("--clear", "delete them"), JSON]),
}  # fmt: skip


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _flags(arguments: Sequence[Argument]) -> list[str]:
    return [flag for names, _ in arguments for flag in names if flag.startswith("--")]


def parse(words: Sequence[str]) -> argparse.Namespace:
    if not words or words[0].startswith("-"):
        listed = "\n".join(f"  {name:<12} {about}" for name, (_, about, _) in COMMANDS.items())
        top = _Parser(
            prog="cardlab",
            usage="cardlab COMMAND [--help] ...",
            description=f"{cardlab.__doc__.splitlines()[0]}\n\ncommands:\n{listed}",
            epilog=EXAMPLES,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        top.add_argument("--version", action="version", version=f"cardlab {cardlab.__version__}")
        top.add_argument(
            "--shell-completion",
            "-sc",
            metavar="install=SHELL",
            help="print a script for tab completion",
        )
        if request := top.parse_args(words or ["--help"]).shell_completion:
            from cardlab.pipeline.cli.commands.completion import do_completion

            do_completion(request, {name: _flags(one[2]) for name, one in COMMANDS.items()})
            raise SystemExit
    if words[0] not in COMMANDS:
        hint = (
            f"Did you mean `cardlab run {words[0]}`?"
            if "=" in words[0]
            else nearest(words[0], COMMANDS)
        )
        raise BadInput(f"'{words[0]}' is not a command. {hint}")
    name, rest = words[0], list(words[1:])
    _, about, arguments = COMMANDS[name]
    parser = _Parser(
        prog=f"cardlab {name}",
        description=about,
        epilog=EXAMPLES if name == "run" else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    for names, options in arguments:
        parser.add_argument(*names, **options)
    if "--deal" in rest[:-1]:  # a deal may begin with a dash
        at = rest.index("--deal")
        rest[at : at + 2] = [f"--deal={rest[at + 1]}"]
    args, unknown = parser.parse_known_intermixed_args(rest, argparse.Namespace(command=name))
    if not unknown:
        return args
    message = f"Unrecognized arguments: {' '.join(unknown)}"
    if not unknown[0].startswith("--"):
        parser.error(message)
    hint = nearest(unknown[0].partition("=")[0], ["--help", *_flags(arguments)])
    raise BadInput(f"{message}. {hint}")


def _complain(message: str) -> None:
    if not interrupted.is_set():  # else the error is only what a library has made of the interrupt
        print(f"cardlab: {message}", file=sys.stderr)


def execute(words: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    from cardlab.pipeline.cli.commands import Output

    try:
        args = parse(words)
        with Output(getattr(args, "json", False)) as output:
            module = import_module(f"cardlab.pipeline.cli.commands.{COMMANDS[args.command][0]}")
            return int(getattr(module, f"do_{args.command}")(args, output) or 0)
    except SystemExit as stop:
        return int(stop.code or 0)
    except CardlabError as error:
        _complain(str(error))
        return 2 if isinstance(error, BadInput) else 1
    except BrokenPipeError:
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        reason = error.strerror or first_line(error)
        _complain(f"{place}{reason}. Check the path, its permissions and the free space.")
        return 1


def main() -> NoReturn:
    run_and_exit(lambda: execute(sys.argv[1:]))
