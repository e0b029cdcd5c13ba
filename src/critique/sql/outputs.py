"""Which output column a key of GROUP BY or ORDER BY stands for."""

from sqlglot import exp

from critique.sql.source import Source


def output_position(source: Source, select: exp.Select, key: exp.Expr) -> int | None:
    """Counted from 0. None if the key is no output column, or if engines may differ on which it is."""
    if select.is_star or uses_names(key, unclear_aliases(source, select)):
        return None
    if key.is_int:
        return key.to_py() - 1 if 0 < key.to_py() <= len(select.expressions) else None
    name = key.name.lower() if isinstance(key, exp.Column) and not key.table else None
    for position, projection in enumerate(select.expressions):
        if projection.unalias() == key or projection.alias.lower() == name:
            return position
    return None


def unclear_aliases(source: Source, select: exp.Select) -> set[str]:
    """Aliases that also name something else. Which one a key means depends on the clause and the engine."""
    taken = [projection.output_name.lower() for projection in select.expressions]
    scope: exp.Select | None = select
    while scope:
        taken += [field.name for field in source.names.fields(scope)]
        scope = scope.parent_select
    aliases = {projection.alias.lower() for projection in select.expressions if projection.alias}
    return {alias for alias in aliases if taken.count(alias) > 1}


def uses_names(node: exp.Expr, names: set[str]) -> bool:
    return any(not column.table and column.name.lower() in names for column in node.find_all(exp.Column))
