"""Unique and foreign keys. One that the catalog cannot state exactly becomes a stricter one that it can."""

from sqlglot import exp

from critique.errors import InputError
from critique.sql.catalog import Column, ForeignKey, Table
from critique.sql.ddl.drafts import Draft, Key, Reference
from critique.sql.ddl.expressions import find_column, mention_of, read_condition
from critique.sql.ddl.tokens import Cursor

# The values of a key differ by more than letter case and outer spaces, so these keep them distinct.
_KEEP_APART = (exp.Column, exp.Paren, exp.Lower, exp.Upper, exp.Trim, exp.MD5)
# These leave many values as they are. Among those, distinct values give distinct results.
_NORMALISING = (
    exp.Column,
    exp.Paren,
    exp.Lower,
    exp.Coalesce,
    exp.Abs,
    exp.Date,
    exp.TimestampTrunc,
    exp.Cast,
)


def plain_column(term: Cursor) -> str | None:
    """The name, if the term is a column with at most a collation, an operator class and an order."""
    is_plain = all(token.kind in ("name", "string") for token in term.tokens)
    return term.over(term.tokens).name() if is_plain and term.peek() != "CASE" else None


def add_key(key: Key, table: Table, draft: Draft) -> None:
    # Leaving a term out of a key makes it stricter.
    terms = [term for term in key.terms if term.tokens[-1].key != "OVERLAPS"]
    found = [_distinguishing(term, table, draft) for term in terms]
    columns = tuple(dict.fromkeys(column for column in found if column))
    if not columns:
        if not terms or key.nulls_clash:
            raise InputError(f"cannot honour a key of {table.name}")
        # All that is sure never to clash is NULL.
        add_check(table, exp.paren(_expression(terms[0], table, draft)).is_(exp.null()))
    elif condition := _covered_rows(key, table, draft):
        table.partial_keys.append((columns, condition))
    elif set(columns) not in map(set, table.unique_keys):
        table.unique_keys.append(columns)
    if key.primary:
        table.primary_key = next((known for known in table.unique_keys if set(known) == set(columns)), ())


def add_reference(reference: Reference, table: Table, parent: Table, dialect: str) -> None:
    columns = tuple(find_column(table, name) for name in reference.columns)
    # SQLite accepts a key to columns that do not exist, and published schemas have them.
    lenient = dialect == "sqlite"
    targets = parent.primary_key
    if reference.targets and (not lenient or all(map(parent.column, reference.targets))):
        targets = tuple(find_column(parent, name) for name in reference.targets)
    if len(targets) != len(columns):
        if not lenient:
            raise InputError(f"a foreign key of {table.name} does not match a key of {parent.name}")
    elif columns != targets and ForeignKey(columns, targets) not in table.foreign_keys:
        table.foreign_keys.append(ForeignKey(columns, targets))


def add_check(table: Table, check: exp.Expr) -> None:
    if check not in table.checks:
        table.checks.append(check)


def _covered_rows(key: Key, table: Table, draft: Draft) -> exp.Expr | None:
    try:
        return read_condition(key.where, table, draft) if key.where else None
    except InputError:
        return None  # rows that are all distinct are distinct in any part


def _distinguishing(term: Cursor, table: Table, draft: Draft) -> Column | None:
    """A column that is distinct only where the term is, once the checks that this adds hold."""
    if name := plain_column(term):
        return find_column(table, name)
    tree = _expression(term, table, draft)
    if len(columns := table.columns_in(tree)) != 1:
        return None
    steps = [node for node in tree.walk() if node.find(exp.Column)]
    if all(isinstance(step, _KEEP_APART) and not step.args.get("expression") for step in steps):
        return columns[0]
    if not all(isinstance(step, _NORMALISING) for step in steps):
        return None
    add_check(table, exp.EQ(this=mention_of(columns[0]), expression=tree))
    if tree.find(exp.Coalesce):
        add_check(table, mention_of(columns[0]).is_(exp.null()).not_())
    return columns[0]


def _expression(term: Cursor, table: Table, draft: Draft) -> exp.Expr:
    tokens = term.over(term.tokens).until({"COLLATE", "ASC", "DESC", "NULLS"}).tokens
    if tokens and tokens[-1].key.rstrip('"').endswith("_OPS"):
        tokens = tokens[:-1]
    return read_condition(term.over(tokens).text, table, draft)
