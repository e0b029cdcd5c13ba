"""Join bugs: the wrong key, table or type of join, or a join too many or too few."""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from critique.corrupt.invented import invented_column, other_number, role_of
from critique.corrupt.siblings import is_key, likeness
from critique.corrupt.tables import added_join, has_telling_alias, renamed
from critique.sql.catalog import Table
from critique.sql.changes import Change, change
from critique.sql.clauses import conjuncts, matched_columns
from critique.sql.editing import remove
from critique.sql.names import Field
from critique.sql.places import owner
from critique.sql.source import Source
from critique.sql.spans import Span, token_span
from critique.sql.spelling import in_case_of

_MOST = 3


def swap_join_key(source: Source, condition: exp.Expr) -> Iterator[Change]:
    """Match on another key of the same table: `t.EXECUTOR_ID = o.ID` becomes `t.ID = o.ID`."""
    for column in matched_columns(source, condition) or ():
        for key in _other_keys(source, column):
            name = source.spell(key)
            yield change(f"joins on {name} instead of {column.name}", source.replace(column.this, name))


def left_join(source: Source, join: exp.Join) -> Iterator[Change]:
    """Keep the rows that have no match: JOIN becomes LEFT JOIN."""
    on = join.args.get("on")
    matches = join.args.get("using") or (on and on.find(exp.Column))  # SQLite's bare JOIN reads as ON TRUE
    if not join.side and join.kind in ("", "INNER") and matches and not _needs_a_match(source, join):
        edit = source.replace(_join_words(source, join), source.keyword("LEFT JOIN"))
        yield change(f"keeps rows with no match in {_joined(join)}: LEFT JOIN for an inner join", edit)


def inner_join(source: Source, join: exp.Join) -> Iterator[Change]:
    """Lose the rows that have no match: an outer join becomes an inner one."""
    if join.side and join.kind in ("", "OUTER") and not join.method:
        spelt_out = any(other.kind == "INNER" for other in source.tree.find_all(exp.Join))
        edit = source.replace(
            _join_words(source, join), source.keyword("INNER JOIN" if spelt_out else "JOIN")
        )
        yield change(
            f"drops rows with no match: an inner join to {_joined(join)} for a {join.side} JOIN", edit
        )


def fan_out_join(source: Source, select: exp.Select) -> Iterator[Change]:
    """Also join a table that has many rows for each of ours."""
    for mention, table in _tables(source, select):
        for child in source.catalog.tables:
            for key in child.foreign_keys:
                one_to_one = any(set(unique) <= set(key.columns) for unique in child.unique_keys)
                if key.parent == table.name and not one_to_one:
                    for edit in added_join(source, mention, key.targets, key.columns):
                        yield change(f"also joins {child.name}, which repeats the rows of {table.name}", edit)


def needless_join(source: Source, select: exp.Select) -> Iterator[Change]:
    """Also join a table that some of our rows do not refer to."""
    for mention, table in _tables(source, select):
        for key in table.foreign_keys:
            if source.schema.rules.soft_delete or any(column.nullable for column in key.columns):
                for edit in added_join(source, mention, key.columns, key.targets):
                    yield change(f"also joins {key.parent}, which drops the rows that have no match", edit)


def drop_join(source: Source, join: exp.Join) -> Iterator[Change]:
    """Leave out a table whose columns are not used, though it decides which rows there are."""
    select = join.parent
    if not (isinstance(select, exp.Select) and join.args.get("on")) or join.side or select.is_star:
        return
    outside = (column for column in select.find_all(exp.Column) if column.find_ancestor(exp.Join) is not join)
    if not any(
        (field := source.names.field(column)) and field.source == join.alias_or_name for column in outside
    ):
        yield change(f"no longer joins {_joined(join)}", remove(source, join))


def wrong_table(source: Source, mention: exp.Table) -> Iterator[Change]:
    """Read another table that has the same columns, related ones first."""
    select, table = mention.parent_select, source.catalog.resolve(mention)
    if not (select and table and _is_reading(source, mention)) or has_telling_alias(mention):
        return
    if select.is_star and select is not source.tree:
        return  # the outer query needs this table's columns
    fields = [source.names.field(column) for column in select.find_all(exp.Column)]
    used = [field.column for field in fields if field and field.column and field.reading is mention]

    def distance(other: Table) -> tuple[bool, float]:
        parents = {key.parent for key in (*table.foreign_keys, *other.foreign_keys)}
        return parents.isdisjoint((table.name, other.name)), -likeness(table.name, other.name)

    read = source.names.tables()
    others = [
        other
        for other in source.catalog.tables
        if other.name not in read
        if all((twin := other.column(column.name)) and twin.family == column.family for column in used)
    ]
    for other in sorted(others, key=distance)[:_MOST]:
        yield change(f"reads {other.name} instead of {table.name}", *renamed(source, mention, other.name))


def invent_join_key(source: Source, column: exp.Column) -> Iterator[Change]:
    if role_of(source, column) == "key":
        yield from invented_column(source, column)


def invent_table(source: Source, mention: exp.Table) -> Iterator[Change]:
    """Guess the singular for a table's plural name, or the reverse."""
    if not _is_reading(source, mention):
        return
    taken = {cte.alias.lower() for cte in source.tree.find_all(exp.CTE)} | set(source.catalog.views)
    taken |= {table.name.lower().rpartition(".")[2] for table in source.catalog.tables}
    guesses = (other_number(mention.name), mention.name + in_case_of(mention.name, "_info"))
    if name := next((guess for guess in guesses if guess and guess.lower() not in taken), None):
        yield change(
            f"reads {name}, which does not exist, for {mention.name}", *renamed(source, mention, name)
        )


def _is_reading(source: Source, mention: exp.Table) -> bool:
    """Whether it names one of the schema's tables, and not a CTE."""
    return any(mention is reading for reading in source.names.readings())


def _tables(source: Source, select: exp.Select) -> list[tuple[exp.Table, Table]]:
    """The schema's tables in the FROM clause."""
    mentions = (mention for mention in source.names.readings() if mention.parent_select is select)
    return [(mention, table) for mention in mentions if (table := source.catalog.resolve(mention))]


def _other_keys(source: Source, column: exp.Column) -> Iterator[Field]:
    names = source.names
    current, select = names.field(column), owner(source, column)
    origin = names.origin(current)
    if not (select and current and origin and origin.column):
        return
    for field in names.fields(select):
        other = names.origin(field)
        if field.source != current.source or not (other and other.column) or other.column is origin.column:
            continue
        if is_key(source, field) and other.column.family == origin.column.family:
            yield field


def _needs_a_match(source: Source, join: exp.Join) -> bool:
    """Whether the WHERE or a later inner join compares one of the table's columns, which no NULL passes."""
    select = join.parent_select
    if not select:
        return False
    later = [other for other in select.args.get("joins", [])[(join.index or 0) + 1 :] if not other.side]
    clauses = [*(other.args.get("on") for other in later), (where := select.args.get("where")) and where.this]
    tests = (test for clause in clauses if clause for test in conjuncts(clause))
    compared = (
        test.this for test in tests if isinstance(test, exp.Predicate) and not isinstance(test, exp.Is)
    )
    fields = (source.names.field(column) for column in compared if isinstance(column, exp.Column))
    return any(field and field.source == join.alias_or_name for field in fields)


def _join_words(source: Source, join: exp.Join) -> Span:
    tokens = source.tokens(join)
    last = next((i for i, token in enumerate(tokens) if token.token_type is TokenType.JOIN), 0)
    return token_span(tokens[0], tokens[last])


def _joined(join: exp.Join) -> str:
    return str(join.this.name or join.this.alias or "the subquery")
