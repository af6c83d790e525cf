"""A stored config as the start of a new study, whose overrides change each of its cells."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardlab.pipeline.config.compose import Tree
from cardlab.pipeline.config.designs import GRID
from cardlab.pipeline.config.grid import Block, Grid, combinations
from cardlab.pipeline.config.overrides import MAX_CELLS, too_many_cells
from cardlab.pipeline.config.settings import PRECISION
from cardlab.pipeline.plan.plan import study_source
from cardlab.pipeline.plan.stored import from_config, source_of
from cardlab.sims.errors import BadInput
from cardlab.sims.loading.source import Source

# Keys that change no game and no count.
HARMLESS = ("cluster", "log", "resume", "patience", "name", "question", "tags")


@dataclass(frozen=True)
class Origin:
    name: str
    config: Mapping[str, Any]
    trust_code: bool = False

    @property
    def words(self) -> list[str]:
        return ["--from", self.name, *(["--trust-code"] if self.trust_code else [])]


class StoredGrid(Grid):
    def __init__(
        self, origin: Origin, overrides: Sequence[str], config_dirs: Sequence[str | Path]
    ) -> None:
        self.origin, self.config = origin, origin.config
        from_config(origin.config, origin.trust_code)  # it may come from anyone, so it is checked
        super().__init__(overrides, config_dirs)
        if "experiment" in self.fixed:
            raise BadInput("--from takes the place of an experiment. Remove one or the other.")

    def _cells(self) -> list[Mapping[str, Any]]:
        """A study adds its own companions again."""
        cells = self.config["cells"]
        return [cell for cell in cells if not cell.get("purpose", {}).get("is_companion")]

    def _stored_trees(self) -> Iterator[tuple[str, Tree]]:
        config = self.config
        whole = {key: config[key] for key in ("question", "outcome", "plain", "fits")}
        whole |= {
            "study": config["study"] and config["study"]["name"],
            "tags": config.get("tags", {}),
        }
        whole["design"] = config.get("design", GRID)
        whole["paired"] = any(cell.get("paired") for cell in config["cells"])
        whole["paired_by"] = config.get("paired_by", [])
        whole["ratios"] = {k: v for c in config["cells"] for k, v in c.get("ratios", {}).items()}
        for deck in config["decks"] if not config["cells"] else ():
            yield deck["name"], whole | {"game": None, "deck": dict(deck)}
        for cell in self._cells():
            name = f"<stored game {cell['game']}>"
            self._sources[name] = source_of(config["games"][cell["game"]], self.origin.trust_code)
            own = {
                key: cell[key] for key in ("seed", "method", "bots", "goal", "joint") if key in cell
            }
            own |= {"trials": cell["trials"]} if cell["method"] != "exact" else {}
            own["precision"] = {
                k: v for k, v in (cell["precision"] or {}).items() if k in PRECISION
            }
            own |= {
                "game": {"name": name, **cell["rules"]},
                "deck": dict(config["decks"][cell["deck"]]),
            }
            yield str(cell["label"]), whole | own

    def expanded(self, block: Block, main: bool = True) -> Iterator[tuple[str, Tree]]:
        """Cells that an override makes equal are given once."""
        seen = set()
        for label, stored in self._stored_trees():
            for words, given in combinations(block):
                chosen = {s.key: value for s, value in given if s.key in ("game", "deck")}
                tree = self.files.compose(self.fixed | chosen)
                dropped = {
                    *chosen,
                    *(("fits", "joint", "outcome", "ratios") if "game" in chosen else ()),
                }
                tree |= {key: value for key, value in stored.items() if key not in dropped}
                tree = self.changed(tree, given)
                if repr(tree) not in seen:
                    seen.add(repr(tree))
                    if len(seen) > MAX_CELLS:
                        raise too_many_cells(len(seen))
                    yield f"{label} {words}".strip(), tree

    @property
    def swept(self) -> list[str]:
        return list(dict.fromkeys([*self.config["axes"], *super().swept]))

    def sets(self, key: str) -> bool:
        return key == "trials" or super().sets(key)

    def study(self, name: str) -> Source | None:
        stored = self.config["study"]
        if stored and stored["name"] == name:
            return source_of(stored, self.origin.trust_code, study_source)
        return None
