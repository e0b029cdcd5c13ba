"""Link a draft's names up into a catalog."""

from critique.errors import InputError
from critique.sql.catalog import Catalog, Table
from critique.sql.ddl.columns import base_type, build_column
from critique.sql.ddl.drafts import ColumnDraft, Draft, TableDraft, ViewDraft
from critique.sql.ddl.expressions import Views, read_condition
from critique.sql.ddl.keys import add_check, add_key, add_reference, plain_column
from critique.sql.ddl.partitions import apply_partitions
from critique.sql.ddl.tokens import blaming
from critique.sql.ddl.types import is_stand_in


def build_catalog(draft: Draft) -> Catalog:
    relations = list(draft.relations.named())
    names = {source: name for name, source in relations if isinstance(source, TableDraft)}
    if not names:
        raise InputError("there is no CREATE TABLE statement that lists columns")
    for source in names:
        with blaming(source.place):
            apply_partitions(source)
    tables = {source: _table(name, source, draft) for source, name in names.items()}
    # Foreign keys go last: one that names no columns refers to its parent's primary key.
    for source, table in tables.items():
        for reference in source.references:
            # A partial export leaves parents out. They can be taken to hold whatever their children need.
            if isinstance(parent := draft.relations.find(reference.parent, source.path), TableDraft):
                with blaming(reference.place):
                    add_reference(reference, table, tables[parent], draft.dialect)
    views = {name.lower(): view for name, view in relations if isinstance(view, ViewDraft)}
    return Catalog(list(tables.values()), Views(views, draft.only_types()))


def _table(name: str, source: TableDraft, draft: Draft) -> Table:
    never_null = [term for key in source.keys if key.primary or key.nulls_clash for term in key.terms]
    required = {(plain_column(term) or "").lower() for term in (*never_null, *source.not_null)}
    built = [build_column(name, column, key in required, draft) for key, column in source.columns.items()]
    table = Table(name, [column for column, _ in built])
    for (column, checks), declared in zip(built, source.columns.values(), strict=True):
        for check in checks:
            with blaming(check.place):
                add_check(table, read_condition(check.condition, table, draft, value=column))
        if declared.generated is not None and _is_computable(declared, draft):
            with blaming(declared.generated):
                table.generated[column] = read_condition(declared.generated.text, table, draft)
    for check in source.checks:
        with blaming(check.place):
            add_check(table, read_condition(check.condition, table, draft))
    for key in source.keys:
        with blaming(next(iter(key.terms), source.place)):
            add_key(key, table, draft)
    return table


def _is_computable(column: ColumnDraft, draft: Draft) -> bool:
    """DuckDB lacks the functions that make a tsvector or a geography, as it lacks the types."""
    return not is_stand_in(base_type(column.type, draft).text, draft.dialect)
