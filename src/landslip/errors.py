"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A fault in the user's config or data.

    Its message names the file or key, the cause and the fix. It is shown without a traceback.
    """

    @classmethod
    def of(cls, problems: list[str], place: str) -> "InputError":
        """Several faults as one message."""
        if len(problems) == 1:
            return cls(problems[0])
        return cls(
            f"{len(problems)} problems in the {place}:\n" + "\n".join(f"- {problem}" for problem in problems)
        )


@contextmanager
def blame(key: str, path: object = "") -> Iterator[None]:
    """Name the config key and file in faults raised within. Readers write `<key>` where the key belongs."""
    try:
        yield
    except InputError as error:
        where = f"{key} ({path})" if path else key
        raise InputError(f"{where}: {str(error).replace('<key>', key)}") from None


class Problems(list[str]):
    """Faults gathered so that the user hears of all of them at once."""

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.append(str(error))
