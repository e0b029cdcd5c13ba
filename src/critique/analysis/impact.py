"""Bands for how much of the result a bug changes."""

BANDS = {"slight": (0.0, 0.1), "partial": (0.1, 0.5), "major": (0.5, 0.9), "total": (0.9, 1.0)}
"""Each runs from its first share of the rows up to, but not including, the next band's."""


def band(impact: float | None) -> str | None:
    """
    >>> [band(impact) for impact in (None, 0, 0.1, 0.89, 1)]
    [None, 'slight', 'partial', 'major', 'total']
    """
    return None if impact is None else next(name for name in reversed(BANDS) if impact >= BANDS[name][0])
