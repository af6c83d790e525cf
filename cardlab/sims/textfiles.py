"""Reading files as people really save them."""

import codecs
import re
import unicodedata
from pathlib import Path
from typing import Any

import yaml

from cardlab.sims.errors import BadInput

MAX_BYTES = 2_000_000
MAX_VALUES = 2_000_000


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """UTF-8 or UTF-16, with or without a mark, or else Windows-1252; any line ending."""
    try:
        if path.stat().st_size > max_bytes:
            raise BadInput(f"{path} is larger than {max_bytes:,} bytes, which is the limit.")
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    elif b"\0" in data:
        raise BadInput(f"{path} is not a text file. Save it as CSV or plain text, in UTF-8.")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
    return unicodedata.normalize("NFC", re.sub(r"\r\r?\n?", "\n", text)).rstrip("\x1a")


def parse_yaml(text: str, path: Path, *, typed: bool = True) -> dict[str, Any]:
    """A YAML mapping. Untyped, every value stays text: a card called `No` is not False."""
    fast = (yaml.CSafeLoader, yaml.CBaseLoader) if yaml.__with_libyaml__ else None
    loader = (fast or (yaml.SafeLoader, yaml.BaseLoader))[not typed]
    try:
        _check_nodes(yaml.compose(text, loader), path)
        content = yaml.load(text, loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else str(path)
        problem = getattr(error, "problem", None) or "it cannot be parsed"
        raise BadInput(
            f"{place} is not valid YAML: {problem}. Check the brackets and quotes, "
            "and indent with spaces."
        ) from None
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
