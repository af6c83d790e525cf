"""Where compiled code is kept: in the user's cache folder, which can be deleted at any time."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path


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
