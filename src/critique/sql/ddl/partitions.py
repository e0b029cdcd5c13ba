"""A row of a partitioned table has to fit one of its partitions, and meets that partition's constraints."""

from critique.sql.ddl.drafts import Check, TableDraft
from critique.sql.ddl.tokens import Cursor

_UNBOUNDED = ("MINVALUE", "MAXVALUE")


def apply_partitions(table: TableDraft) -> None:
    partitions, table.partitions = table.partitions, []
    bounds = [_bounds(table.partition_key, cursor) for _, cursor in partitions]
    common = {check.condition for check in table.checks}
    for (partition, place), condition in zip(partitions, bounds, strict=True):
        apply_partitions(partition)
        table.keys += partition.keys
        table.references += partition.references
        table.checks += [
            Check(check.place, f"NOT ({condition}) OR ({check.condition})") if condition else check
            for check in partition.checks
            if check.condition not in common
        ]
        for name, column in table.columns.items():
            column.required |= partition.columns.get(name, column).required
        if condition:
            partition.checks.append(Check(place, condition))
    if bounds and all(bounds):
        table.checks.append(Check(table.place, _any_of([bound for bound in bounds if bound])))


def _any_of(conditions: list[str]) -> str:
    """Balanced, as a table may have a partition for each day."""
    if len(conditions) == 1:
        return f"({conditions[0]})"
    half = len(conditions) // 2
    return f"({_any_of(conditions[:half])} OR {_any_of(conditions[half:])})"


def _bounds(key: list[str], cursor: Cursor) -> str | None:
    """None for a partition by hash, or the default one."""
    if key and cursor.accept("FOR VALUES IN"):
        values = [value.text for value in cursor.brackets().split()]
        listed = [value for value in values if value.upper() != "NULL"]
        among = f"{key[0]} IN ({', '.join(listed)})" if listed else "FALSE"
        return f"{key[0]} IS NULL OR {among}" if listed != values else f"{key[0]} IS NOT NULL AND {among}"
    if key and cursor.accept("FOR VALUES FROM"):
        lower = cursor.brackets().split()
        cursor.accept("TO")
        limits = (_beyond(key, ">", lower), _beyond(key, "<", cursor.brackets().split()))
        return " AND ".join(
            [*(f"{term} IS NOT NULL" for term in key), *(limit for limit in limits if limit != "TRUE")]
        )
    return None


def _beyond(key: list[str], sign: str, bound: list[Cursor]) -> str:
    """Compare term by term. A lower bound is in the partition and an upper bound is not."""
    if bound[0].peek() in _UNBOUNDED:
        return str((bound[0].peek() == "MINVALUE") == (sign == ">")).upper()
    term, value = key[0], bound[0].text
    if len(key) == 1 or len(bound) == 1:
        return f"{term} {'>=' if sign == '>' else sign} {value}"
    return f"({term} {sign} {value} OR {term} = {value} AND {_beyond(key[1:], sign, bound[1:])})"
