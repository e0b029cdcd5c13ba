"""Name a column or a FROM item as the query's SELECT would."""

from sqlglot import exp

from critique.sql.names import Field
from critique.sql.places import own_columns
from critique.sql.source import Source
from critique.sql.spelling import is_plain


def reference(source: Source, select: exp.Select, field: Field, qualified: bool | None = None) -> str:
    """The field as the SELECT would name it. Unless told, it is qualified if the SELECT's others are."""
    if qualified is None:
        qualified = any(column.table for column in own_columns(select))
    ambiguous = sum(other.name == field.name for other in source.names.fields(select)) > 1
    if field.source and (qualified or ambiguous):
        return f"{qualifier(source, select, field.source)}.{source.spell(field)}"
    return source.spell(field)


def qualifier(source: Source, select: exp.Select, alias: str) -> str:
    """A FROM item's name, as the coder writes it before a column."""
    names = [column.args.get("table") for column in select.find_all(exp.Column)]
    names += [
        holder.this for holder in select.find_all(exp.TableAlias, exp.Table) if not holder.args.get("db")
    ]
    for name in names:
        if isinstance(name, exp.Identifier) and name.name.lower() == alias.lower():
            return source.written(name)
    return alias if is_plain(alias) else source.spelling.quoted(alias)
