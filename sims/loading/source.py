"""A Python file with the files beside it that it uses, as a plain value that can travel."""

import ast
import builtins
import hashlib
import linecache
import sys
import tempfile
import traceback
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import decode_source, resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

from cardlab.sims.compiler.stdlib import portable
from cardlab.sims.compiler.stdlib.primitives import USERS_MODULES
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit import numpy_random, random
from cardlab.sims.loading.guards import Overdue
from cardlab.sims.loading.rewriting import HELPERS, rewritten

MAX_COMPANION_BYTES = 20_000_000
_copies: list[tempfile.TemporaryDirectory[str]] = []  # deleted when the process ends


@dataclass(frozen=True)
class Source:
    name: str
    filename: str
    text: str
    built_in: bool = False
    files: tuple[tuple[str, bytes], ...] = ()  # helper modules and data, by their relative paths
    stamp: str = ""  # the snapshot of its data, where the launch has taken one

    def execute(self, as_game: bool = False) -> dict[str, Any]:
        """Run the file, and return what it defines."""
        try:
            return vars(_Loader(self, as_game).run(self.name, self.filename, self.text))
        except SyntaxError as error:
            raise BadInput(
                f"{self.place(error.lineno or 1, error.filename)}\n{error.msg}."
            ) from None
        except (Exception, SystemExit) as error:
            raise BadInput(self.blame(error)) from None

    def texts(self) -> dict[str, str]:
        """Its own text and its helper modules', by the name of the file."""
        helpers = {Path(n).name: decode_source(data) for n, data in self.files if n.endswith(".py")}
        return helpers | {Path(self.filename).name: self.text}

    def place(self, line: int, file: str | None = None) -> str:
        name = Path(file or self.filename).name
        code = self.texts().get(name, "").split("\n")[line - 1 : line] or [""]
        return f"{name}, line {line}: {code[0].strip()}"

    def _while_around(self, line: int, file: str) -> tuple[int, str] | None:
        nodes = ast.walk(ast.parse(self.texts().get(Path(file).name, "")))
        loops = [
            n for n in nodes if isinstance(n, ast.While) and n.lineno <= line <= (n.end_lineno or 0)
        ]
        return (max(loop.lineno for loop in loops), file) if loops else None

    def blame(self, error: BaseException) -> str:
        """An exception as the last line of these files that it passed through, and its message."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [(n, f.f_code.co_filename) for f, n in frames if "__source__" in f.f_globals]
        if isinstance(error, Overdue):  # the loop that does not end is seldom the innermost
            lines = list(filter(None, (self._while_around(*line) for line in lines))) or lines
        ours = type(error).__module__.startswith("cardlab.")
        message = str(error) if ours else f"{type(error).__name__}: {error}"
        owner = getattr(error, "obj", None)
        if isinstance(error, AttributeError) and type(owner).__module__.startswith("cardlab."):
            message += f". {nearest(error.name, (n for n in dir(owner) if n[0] != '_'))}"
        return f"{self.place(*lines[-1]) if lines else Path(self.filename).name}\n{message}"


def files_beside(path: Path, text: str) -> tuple[tuple[str, bytes], ...]:
    """The modules in the file's folder that it imports, and the files there that it names."""
    found: dict[str, bytes] = {}
    waiting = [text.encode()]
    while waiting:
        for file in _named(waiting.pop(), path.parent):
            name = file.relative_to(path.parent).as_posix()
            if name not in found and file != path:
                if sum(map(len, found.values())) + file.stat().st_size > MAX_COMPANION_BYTES:
                    raise BadInput(
                        f"With {name}, the files that {path.name} uses pass {MAX_COMPANION_BYTES:,} "
                        "bytes, which is the limit. Make it smaller, or name it by its full path."
                    )
                found[name] = file.read_bytes()
                waiting += [found[name]] if name.endswith(".py") else []
    return tuple(sorted(found.items()))


def _named(code: bytes, folder: Path) -> Iterator[Path]:
    nodes: list[Any] = []
    with suppress(SyntaxError, ValueError):  # running it says where
        nodes = list(ast.walk(ast.parse(code)))
    for node in nodes:
        modules = [a.name for a in node.names] if isinstance(node, ast.Import) else []
        modules += (
            [node.module or ""] if isinstance(node, ast.ImportFrom) and not node.level else []
        )
        for module in modules:
            top = module.partition(".")[0]
            if top not in ("cardlab", *sys.stdlib_module_names):
                yield from filter(
                    Path.is_file, [folder / f"{top}.py", *(folder / top).rglob("*.py")]
                )
        word = getattr(node, "value", None) if isinstance(node, ast.Constant) else None
        if (
            isinstance(word, str)
            and "." in word
            and ".." not in word
            and not Path(word).is_absolute()
        ):
            with suppress(OSError, ValueError):  # most words are no names of files
                yield from filter(Path.is_file, [folder / word])


class _Loader:
    """Runs a source with its own copy of its helpers, so that no edit meets an older import."""

    def __init__(self, source: Source, as_game: bool) -> None:
        self.files, self.as_game = dict(source.files), as_game
        self.prefix, self.modules = (
            f"{USERS_MODULES}_{uuid.uuid4().hex[:8]}",
            dict[str, ModuleType](),
        )
        self.home = self.folder = Path(source.filename).parent
        data = {name: content for name, content in self.files.items() if not name.endswith(".py")}
        if any(_digest(self.folder / name) != hashlib.sha256(data[name]).digest() for name in data):
            self.folder = _copy_of(data)
        self.builtins = vars(builtins) | (HELPERS if as_game else {})
        self.builtins |= {"__import__": self.import_, "open": self.open}

    def open(self, file: Any, *args: Any, **options: Any) -> Any:
        """A file that travels with the game is found from any folder."""
        ours = isinstance(file, str | Path) and Path(file).as_posix() in self.files
        return open(self.folder / file if ours else file, *args, **options)

    def run(self, name: str, filename: str, text: str) -> ModuleType:
        module = ModuleType(f"{self.prefix}.{name}")
        linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
        file = self.folder / Path(filename).relative_to(self.home)
        vars(module).update(__file__=str(file), __source__=text, __builtins__=self.builtins)
        sys.modules[module.__name__] = self.modules[name] = module  # dataclasses look for it there
        tree = ast.parse(text, filename)
        tree = rewritten(tree) if self.as_game else tree
        exec(compile(tree, filename, "exec", dont_inherit=True), vars(module))
        return module

    def _helper(self, name: str) -> ModuleType | None:
        path, (parent, _, last) = name.replace(".", "/"), name.rpartition(".")
        file = next((f for f in (f"{path}.py", f"{path}/__init__.py") if f in self.files), None)
        if name not in self.modules and (
            file or any(f.startswith(f"{path}/") and f.endswith(".py") for f in self.files)
        ):
            package = self._helper(parent) if parent else None
            if name not in self.modules:
                text = decode_source(self.files[file]) if file else ""
                self.run(name, str(self.home / (file or f"{path}/__init__.py")), text)
            if package:
                setattr(package, last, self.modules[name])
        return self.modules.get(name)

    def import_(
        self, name: str, names: Any = None, own: Any = None, wanted: Any = (), level: int = 0
    ) -> Any:
        if level:
            package = Path(names["__file__"]).relative_to(self.folder).parent.parts
            name = resolve_name("." * level + name, ".".join(package))
        if name == "math" and self.as_game:
            return portable.MODULE
        if name == "random" and self.as_game:
            return random
        if name in ("numpy", "numpy.random") and self.as_game:
            return numpy_random.GENERATOR if wanted and name != "numpy" else numpy_random.NUMPY
        top = name.partition(".")[0]
        if not any(
            f == f"{top}.py" or (f.startswith(f"{top}/") and f.endswith(".py")) for f in self.files
        ):
            return __import__(name, names, own, wanted)
        if (module := self._helper(name)) is None:
            raise ModuleNotFoundError(f"No module named '{name}'")
        for inner in wanted or ():
            self._helper(f"{name}.{inner}")
        return module if wanted else self.modules[top]


def _digest(path: Path) -> bytes | None:
    return hashlib.sha256(path.read_bytes()).digest() if path.is_file() else None


def _copy_of(data: dict[str, bytes]) -> Path:
    _copies.append(tempfile.TemporaryDirectory())
    folder = Path(_copies[-1].name)
    for name, content in data.items():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise BadInput(f"The stored file '{name}' would lie outside the game's folder.")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
