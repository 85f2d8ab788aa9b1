"""Third-party data that may lie beside the project. Tests that need it skip where it is absent."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def real(relative):
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"third-party data not present: ../shared/{relative}")
    return path
