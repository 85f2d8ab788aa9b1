"""Inputs that are given by URL."""

import os
import shutil
from pathlib import Path
from urllib.request import urlopen

from landslip.config.sources import Source
from landslip.errors import InputError
from landslip.tabular import sha256_of


def download(url: str, sha256: str, file: Path) -> None:
    try:
        with urlopen(url, timeout=60) as response, file.open("wb") as copy:
            shutil.copyfileobj(response, copy)
    except OSError as error:
        raise InputError(
            f"{url} could not be downloaded ({error}). Check the address and the connection."
        ) from None
    if (found := sha256_of(file)) != sha256:
        raise InputError(
            f"{url} has the SHA-256 {found}, not {sha256}. It has changed, or the download was cut short."
        )


def fetch_missing(source: Source) -> None:
    """Download outside a job, to where the workflow looks. A file takes its name only once it is verified."""
    for name, (url, sha256) in source.downloads().items():
        if not (file := Path(name)).exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(f".{os.getpid()}-{file.name}")
            try:
                download(url, sha256, draft)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
