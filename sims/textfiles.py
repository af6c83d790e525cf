"""Reading files as people really save them."""

import re
import unicodedata
from importlib.util import decode_source
from pathlib import Path
from typing import Any

import chardet
import yaml

from cardlab.sims.errors import BadInput

MAX_BYTES = 2_000_000
MAX_VALUES = 2_000_000


def read_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    try:
        if path.stat().st_size > max_bytes:
            raise BadInput(f"{path} is larger than {max_bytes:,} bytes, which is the limit.")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def read_text(
    path: Path,
    max_bytes: int = MAX_BYTES,
    encoding: str | None = None,
    doubts: list[str] | None = None,
) -> str:
    """In any common encoding, with any line ending. `doubts` is told of a weak guess."""
    data, era = read_bytes(path, max_bytes), chardet.EncodingEra.MODERN_WEB
    if not encoding:
        guess = chardet.detect(data, encoding_era=era, max_bytes=max_bytes)
        encoding = guess["encoding"]
        if doubts is not None and encoding and guess["confidence"] < chardet.MINIMUM_THRESHOLD:
            doubts.append(
                f"{path.name} is not in UTF-8, and {encoding} is only a guess. If its letters look "
                "wrong, save it in UTF-8, or name its encoding: deck.encoding=cp1252."
            )
    if not encoding:
        raise BadInput(f"{path} is not a text file. Save it as CSV or plain text, in UTF-8.")
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise BadInput(
            f"{path} cannot be read as {encoding}. Save it in UTF-8, or for a deck name its "
            "encoding, such as deck.encoding=cp1252."
        ) from None
    return unicodedata.normalize("NFC", re.sub(r"\r\r?\n?", "\n", text)).rstrip("\x1a")


def read_source(path: Path) -> str:
    """As Python decodes it."""
    try:
        return decode_source(read_bytes(path))
    except (SyntaxError, UnicodeError) as error:
        raise BadInput(f"{path} cannot be read as Python: {error}. Save it in UTF-8.") from None


class TypedLikeOverrides(yaml.CSafeLoader):
    """Values read as on the command line. To YAML, 010 would be 8, and 12:00:00 be 43,200."""

    yaml_implicit_resolvers: dict[Any, Any] = {}


for _tag, _pattern in {
    "null": "(?i:null|~|)",
    "bool": "(?i:true|false)",
    "int": r"[-+]?(0|[1-9](_?\d)*)",
    # A last 0 would be lost from text such as `name: 1.10`. Keys that take numbers read both.
    "float": r"[-+]?(0|[1-9]\d*)\.(0|\d*[1-9])",
    "merge": "<<",
}.items():
    TypedLikeOverrides.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(rf"{_pattern}\Z"), None
    )
AllText, AsStored = yaml.CBaseLoader, yaml.CSafeLoader


def load_yaml(text: str, path: Path, loader: Any) -> Any:
    try:
        _check_nodes(yaml.compose(text, loader), path)
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else str(path)
        problem = getattr(error, "problem", None) or "it cannot be parsed"
        raise BadInput(
            f"{place} is not valid YAML: {problem}. Check the brackets and quotes, "
            "and indent with spaces."
        ) from None


def parse_yaml(text: str, path: Path, loader: object = TypedLikeOverrides) -> dict[str, Any]:
    """A YAML mapping."""
    content = load_yaml(text, path, loader)
    if content is not None and not isinstance(content, dict):
        raise BadInput(f"{path} must hold lines of `key: value`.")
    return content or {}


def _check_nodes(root: yaml.Node | None, path: Path) -> None:
    """Refuse a key given twice, which YAML would drop in silence, and aliases without end."""
    waiting = [root]
    for _ in range(MAX_VALUES):
        if not waiting:
            return
        node = waiting.pop()
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if str(key.value) in seen:
                    line = key.start_mark.line + 1
                    raise BadInput(f"{path}, line {line} gives '{key.value}' again. Keep one.")
                seen.add(str(key.value))
                waiting.append(value)
    raise BadInput(f"{path} holds more than {MAX_VALUES:,} values, which is the limit.")
