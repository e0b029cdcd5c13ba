"""Sort values under their keys."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


def grouped(keyed: Iterable[tuple[_Key, _Value]]) -> defaultdict[_Key, list[_Value]]:
    """A key that was not given has an empty list."""
    groups = defaultdict(list)
    for key, value in keyed:
        groups[key].append(value)
    return groups
