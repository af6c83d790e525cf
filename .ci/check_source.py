"""mypy and import-linter, on a copy of the source that is laid out as it is installed.

Neither follows setuptools' `package-dir`: at the root, mypy would pass on three files.
"""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COPY, TOOLS = ROOT / "build" / "checked", Path(sys.executable).parent

folders = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
shutil.rmtree(COPY / "cardlab", ignore_errors=True)
for package, folder in folders.items():
    shutil.copytree(ROOT / folder, COPY.joinpath(*package.split(".")))
shutil.copy(ROOT / "pyproject.toml", COPY)
files = sum(len(list((ROOT / folder).rglob("*.py"))) for folder in folders.values())

types = subprocess.run([TOOLS / "mypy", "cardlab"], cwd=COPY, stdout=subprocess.PIPE, text=True)
print(types.stdout, end="", flush=True)
imports = subprocess.run([TOOLS / "lint-imports", "--no-cache", "--no-logo"], cwd=COPY)
if types.returncode or imports.returncode:
    sys.exit(1)
if not re.search(rf"\b{files} source files", types.stdout):
    sys.exit(f"mypy has not seen all {files} source files.")
