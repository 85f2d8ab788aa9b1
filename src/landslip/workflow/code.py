"""Which source files and libraries a job runs, found by following imports without running them."""

import hashlib
import re
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
LIBRARIES = {
    "PIL": ("pillow",),
    "geopandas": ("geopandas", "pyogrio"),
    "pandas": ("pandas", "openpyxl"),
    "richdem": ("richdem2", "richdem"),
    "sklearn": ("scikit-learn",),
    "xgboost": ("xgboost-cpu", "xgboost"),
    "yaml": ("pyyaml",),
}
"""The distributions behind an import, where they are not simply of the same name."""
_IMPORT = re.compile(r"^\s*(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
_NAMED_MODULE = re.compile(r'"(landslip\.[\w.]+)')


@cache
def _read(file: Path) -> tuple[str, frozenset[str]]:
    """A file's digest, and the modules that it imports or names for a later import."""
    text = file.read_text("utf-8")
    modules = set(_NAMED_MODULE.findall(text))
    for package, names, module in _IMPORT.findall(text):
        modules |= {package or module, *(f"{package}.{name}" for name in re.findall(r"\w+", names))}
    return hashlib.sha256(text.encode()).hexdigest(), frozenset(modules)


@cache
def _source_files() -> dict[str, Path]:
    return {
        ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts): file
        for file in PACKAGE.rglob("*.py")
    }


def imported_files(file: Path) -> set[Path]:
    return {_source_files()[module] for module in _read(file)[1] if module in _source_files()}


@cache
def installed_version(distribution: str) -> str | None:
    return next((found.version for found in distributions(name=distribution)), None)


@cache
def code_of(script: Path) -> dict[str, str]:
    """A digest of the source that a script runs, and the version of each library that it imports."""
    files, waiting = set(), [script]
    while waiting:
        if (file := waiting.pop()) not in files:
            files.add(file)
            waiting += imported_files(file)
    imported = {module.split(".")[0] for file in files for module in _read(file)[1]} - {"landslip"}
    names = {name for module in imported for name in LIBRARIES.get(module, (module,))}
    versions = {name: version for name in names if (version := installed_version(name))}
    return versions | {
        "landslip": hashlib.sha256("".join(sorted(_read(file)[0] for file in files)).encode()).hexdigest()[
            :16
        ]
    }
