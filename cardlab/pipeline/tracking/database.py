"""A new SQLite store. MLflow's migrations take a second or two, so their result is cached."""

import gzip
import os
import sqlite3
import tempfile
import zlib
from contextlib import closing, suppress
from pathlib import Path

from cardlab.pipeline.files import replacing


def create_database(file: Path) -> None:
    """It appears whole or not at all, whether launches race or one is killed."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file, only_if_new=True) as spare:
        spare.touch()  # fails early in a read-only folder
        spare.write_bytes(_empty_database())


def _empty_database() -> bytes:
    import mlflow

    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    cached = Path(home) / "cardlab" / f"mlflow-{mlflow.__version__}.db.gz"
    with suppress(OSError, EOFError, zlib.error):  # gzip's checksum finds a damaged one
        if content := gzip.decompress(cached.read_bytes()):
            return content
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        made = Path(folder) / "new.db"
        mlflow.MlflowClient(f"sqlite:///{made.as_posix()}")
        with closing(sqlite3.connect(made)) as database, database:
            # The default experiment names this folder. MLflow makes it again on opening.
            database.execute("DELETE FROM experiments")
        content = made.read_bytes()
    with suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        with replacing(cached) as spare:
            spare.write_bytes(gzip.compress(content, 1))
    return content
