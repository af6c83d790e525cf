"""`deck`: a deck's cards and how they relate, all by exact counting."""

from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import Any

from cardlab.pipeline.cli.commands import Output
from cardlab.pipeline.config.grid import Grid
from cardlab.pipeline.reports.text import table
from cardlab.sims.decks import connections
from cardlab.sims.decks.build import build_deck
from cardlab.sims.decks.deck import Deck
from cardlab.sims.errors import BadInput, nearest

MOST_KINDS, MOST_DECKS = 16, 20


def _facts(deck: Deck, ends: list[str] | None) -> dict[str, Any]:
    relations = {name: connections.describe(deck, name) for name in deck.rules}
    for name, found in relations.items() if ends else ():
        found["chain"] = connections.chain(deck, name, *ends or ())
    cards = Counter(face.name for face in deck.faces)
    return {"name": deck.name, "size": len(deck), "ordered": deck.ordered, "cards": cards} | {
        "default_relation": deck.default_relation,
        "relations": relations,
    }


def _counts(counts: dict[str, int], unit: str) -> str:
    parts = [
        f"{n:,} {key if key == 'unreachable' else f'{unit} {key}'}" for key, n in counts.items()
    ]
    return ", ".join(parts[:14]) + (", ..." if len(parts) > 14 else "") if parts else "none"


def _print(facts: dict[str, Any]) -> None:
    order = "with" if facts["ordered"] else "without"
    print(
        f"{facts['name']}: {facts['size']} cards, {len(facts['cards'])} different, {order} an order"
    )
    for name, found in facts["relations"].items():
        default = " (default)" if name == facts["default_relation"] else ""
        print(
            f"\n{name}{default}: {found['pairs']:,} of {found['of']:,} pairs, "
            f"{found['probability']:.1%}"
        )
        print(f"  pairs by the cards needed between them: {_counts(found['distances'], 'at')}")
        print(
            f"  unrelated pairs by the cards that bridge them: {_counts(found['bridges'], 'with')}"
        )
        alike: dict[tuple[str, ...], list[str]] = {}
        for kind, one in found["by_kind"].items():
            row = (f"{one['cards']}", f"{one['related']:.4g}", f"{one['probability']:.1%}")
            alike.setdefault(row, []).append(kind)
        rows = [
            [" ".join(kinds[:13]) + (" ..." if len(kinds) > 13 else ""), *row]
            for row, kinds in alike.items()
        ]
        for line in table(["kind", "cards each", "related to", "chance"], rows[:MOST_KINDS]):
            print(f"  {line}")
        if "chain" in found:
            print(f"  shortest chain: {' - '.join(found['chain'] or ['there is none'])}")


def _draw(deck: Deck, folder: Path, number: str) -> list[str]:
    from cardlab.pipeline.reports.deck_pictures import deck_plots
    from cardlab.pipeline.reports.style import figure_of, png_of, slug

    folder.mkdir(parents=True, exist_ok=True)
    paths = {
        folder / f"{slug(deck.name)}{number}-{plot.name}.png": plot for plot in deck_plots(deck)
    }
    for path, plot in paths.items():
        path.write_bytes(png_of(figure_of(plot)))
    return list(map(str, paths))


def _to_paper(decks: list[Deck], path: Path, paper: str) -> None:
    from cardlab.pipeline.reports.print_sheets import print_deck

    if len(decks) > 1 or path.suffix.lower() != ".pdf":
        raise BadInput(
            "--print takes one deck and a file's name that ends in .pdf: --print deck.pdf"
        )
    pages = print_deck(decks[0], path, paper)
    print(
        f"{path}: {len(decks[0])} cards on {pages} {'pages' if pages > 1 else 'page'}. "
        "Print at actual size."
    )


def do_deck(args: Namespace, output: Output) -> None:
    overrides = [
        text if "=" in text or text[:1] == "~" else f"deck={text}" for text in args.overrides
    ]
    grid = Grid(overrides, args.config_dir)
    for setting in grid.typed:
        if setting.key.partition(".")[0] not in ("deck", "experiment"):
            known = ["deck", *(f"deck.{key}" for key in build_deck(grid.deck(grid.base)).keys)]
            raise BadInput(f"{setting.key} is not a key of a deck. {nearest(setting.key, known)}")
    given = {repr(keys): keys for keys in (grid.deck(tree) for _, tree in grid.trees())}
    if len(given) > MOST_DECKS:
        raise BadInput(
            f"That is {len(given)} decks, and the limit here is {MOST_DECKS}. Name fewer."
        )
    decks = [build_deck(keys) for keys in given.values()]
    notes = list(grid.files.notices)
    found = [_facts(deck, args.chain) | {"notes": notes} for deck in decks]
    for note in notes:
        print(note)
    if args.print:
        _to_paper(decks, Path(args.print).expanduser(), args.paper)
        return output.json(found[0] | {"printed": args.print})
    for n, (deck, facts) in enumerate(zip(decks, found, strict=True)):
        if not output.as_json:
            _print(facts)
        if args.out or not output.as_json:
            twin = sum(other.name == deck.name for other in decks) > 1
            facts["pictures"] = _draw(deck, Path(args.out or "."), f"-{n}" if twin else "")
            print(
                f"\nPictures: {', '.join(facts['pictures'])}"
                + ("\n" if deck is not decks[-1] else "")
            )
    output.json(found[0] if len(found) == 1 else {"decks": found})
