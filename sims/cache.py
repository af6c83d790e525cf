"""Where compiled code is kept: in the user's cache folder, which can be deleted at any time."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

MOST_AT_HAND = 24
# The code that this process has used last, and that which other processes have sent it, by name.
_used: dict[str, bytes] = {}
_received: dict[str, bytes] = {}


def cache_folder(name: str) -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(home) / "cardlab" / name


def prune(folder: Path, keep: int) -> None:
    """Delete all but the entries that were used last."""
    with suppress(OSError):  # another process may be pruning too
        for path in sorted(folder.iterdir(), key=lambda path: -path.stat().st_mtime)[keep:]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def fingerprint_of(folder: Path) -> str:
    digest, files = hashlib.sha256(), [*folder.rglob("*.py"), *folder.rglob("*.ll")]
    for name in sorted(path.relative_to(folder).as_posix() for path in files):
        digest.update(f"{name}\0{(folder / name).read_text('utf-8')}\0".encode())
    return digest.hexdigest()


def cached(folder: str, key: object, make: Callable[[], bytes]) -> bytes:
    """A damaged or unwritable cache costs only time."""
    name = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
    path = cache_folder(folder) / name
    if not (code := _read(path)):
        code = _received.get(name) or make()
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(hashlib.sha256(code).digest() + code)
            prune(path.parent, keep=300)
    _keep(_used, {name: code})
    return code


def _read(path: Path) -> bytes | None:
    """A file begins with the hash of its content."""
    with suppress(OSError):
        saved = path.read_bytes()
        if saved[:32] == hashlib.sha256(saved[32:]).digest():
            with suppress(OSError):
                path.touch()
            return saved[32:]
    return None


def _keep(kept: dict[str, bytes], code: Mapping[str, bytes]) -> None:
    kept.update(code)
    for name in list(kept)[:-MOST_AT_HAND]:
        kept.pop(name, None)


def names_used() -> tuple[str, ...]:
    return tuple(_used)


def code_named(names: Iterable[str]) -> dict[str, bytes]:
    return {name: code for name in names if (code := _used.get(name))}


def receive(code: Mapping[str, bytes]) -> None:
    """A name covers the kind of processor, so code for another kind is never used."""
    _keep(_received, code)
