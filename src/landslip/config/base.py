"""What all settings share."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


def suggest(word: object, known: Iterable[object]) -> str:
    """The end of a message about an unknown word: the nearest known one, or else the choices."""
    choices = {str(choice).lower(): str(choice) for choice in known}
    if close := get_close_matches(str(word).lower(), choices, n=1):
        return f"Did you mean '{choices[close[0]]}'?"
    shown = list(choices.values())
    return f"Choose from: {', '.join(shown[:40])}{', ...' if len(shown) > 40 else ''}."


def unknown_keys(entry: dict[Any, Any], section: type[BaseModel]) -> list[str]:
    known = section.model_fields
    return [f"unknown key '{key}'. {suggest(key, known)}" for key in entry if key not in known]


class Settings(BaseModel):
    """A section of the config. The docstring under each field is its entry in the config reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @classmethod
    def long_form(cls, entry: Any) -> Any:
        """Expand a shorthand, such as a bare path, into a mapping."""
        return entry

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, entry: Any) -> Any:
        entry = cls.long_form(entry)
        if isinstance(entry, dict) and (faults := unknown_keys(entry, cls)):
            raise ValueError(" ".join(faults))
        return entry
