"""Progress of long jobs."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
log = logging.getLogger("landslip")
INTERVAL_S = 10


def progress(items: Sequence[Item], title: str) -> Iterator[Item]:
    """Pass the items on, with a line now and then. Lines, unlike bars, suit logs and jobs side by side."""
    started = reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - reported > INTERVAL_S and done < len(items):
            left = (now - started) * (len(items) / done - 1)
            log.info("%s: %.0f%% done, about %.0f s to go", title, 100 * done / len(items), left)
            reported = now
