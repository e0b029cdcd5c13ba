"""Read CREATE TABLE and ALTER TABLE ... ADD statements into a catalog."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp

from critique.errors import InputError, QueryError
from critique.records import Schema
from critique.sql.catalog import Catalog, Column, ForeignKey, Table, family_of
from critique.sql.parsing import parse_script, syntax_errors


class _Constraint(NamedTuple):
    """A constraint, whether it was written on a column or on the table."""

    table: str
    columns: list[str]
    node: exp.Expr


@lru_cache(maxsize=32)
def catalog_of(schema: Schema) -> Catalog:
    try:
        catalog = _catalog(parse_script(schema.ddl, schema.dialect))
    except (InputError, QueryError) as error:
        raise InputError(f"{schema.name}/schema.sql: {error}") from error
    try:
        for table, condition in schema.checks:
            with syntax_errors():
                check = exp.Check(this=exp.condition(condition, schema.dialect))
            _attach(_Constraint(table, [], check), catalog)
    except (InputError, QueryError) as error:
        raise InputError(f"{schema.name}/schema.toml: field 'checks': {error}") from error
    return catalog


def _catalog(statements: list[exp.Expr]) -> Catalog:
    definitions = [
        tree.this
        for tree in statements
        if isinstance(tree, exp.Create) and tree.kind == "TABLE" and isinstance(tree.this, exp.Schema)
    ]
    _refuse_unread(statements)
    if not definitions:
        raise InputError("there is no CREATE TABLE statement")
    declared = [(tree.this.name, node) for tree in definitions for node in tree.expressions]
    for tree in statements:
        if isinstance(tree, exp.Alter) and tree.kind == "TABLE":
            declared += [(tree.this.name, node) for action in tree.actions for node in _additions(action)]
    constraints = [constraint for table, node in declared for constraint in _constraints(table, node)]

    names = [tree.this.name for tree in definitions]
    if repeated := [name for i, name in enumerate(names) if name.lower() in map(str.lower, names[:i])]:
        raise InputError(f"table {repeated[0]} is created twice")
    unlinked = Catalog([_table(name, declared, constraints) for name in names])
    # Foreign keys go last: one that names no columns refers to its parent's primary key.
    for constraint in sorted(constraints, key=lambda constraint: isinstance(constraint.node, exp.Reference)):
        _attach(constraint, unlinked)
    return Catalog(unlinked.tables)


def _refuse_unread(statements: list[exp.Expr]) -> None:
    # A constraint that went unread would let the oracle prove a bug on an impossible database.
    for tree in statements:
        if isinstance(tree, exp.Command) and "TABLE" in f"{tree.this} {tree.expression}".upper().split()[:4]:
            raise InputError(f"cannot read the statement '{' '.join(tree.sql().split())[:60]}'")


def _additions(action: exp.Expr) -> list[exp.Expr]:
    return list(action.expressions) if isinstance(action, exp.AddConstraint) else [action]


def _constraints(table: str, node: exp.Expr) -> Iterator[_Constraint]:
    if isinstance(node, exp.ColumnDef):
        for constraint in node.constraints:
            yield _Constraint(table, [node.name], constraint.args.get("kind") or constraint)
    elif isinstance(node, exp.Constraint):
        for inner in node.expressions:
            yield from _constraints(table, inner)
    elif isinstance(node, exp.ForeignKey):
        yield _Constraint(table, _names(node), node.args["reference"])
    else:
        yield _Constraint(table, _names(node.this if isinstance(node.this, exp.Schema) else node), node)


def _names(node: exp.Expr) -> list[str]:
    return [(part.find(exp.Identifier) or part).name for part in node.expressions]


def _table(name: str, declared: list[tuple[str, exp.Expr]], constraints: list[_Constraint]) -> Table:
    required = {
        column.lower()
        for table, columns, node in constraints
        if table.lower() == name.lower() and _forbids_null(node)
        for column in columns
    }
    return Table(
        name,
        [
            _column(name, node, nullable=node.name.lower() not in required)
            for table, node in declared
            if table.lower() == name.lower() and isinstance(node, exp.ColumnDef)
        ],
    )


def _forbids_null(node: exp.Expr) -> bool:
    if isinstance(node, exp.NotNullColumnConstraint):
        return not node.args.get("allow_null")
    return isinstance(node, exp.PrimaryKey | exp.PrimaryKeyColumnConstraint)


def _column(table: str, definition: exp.ColumnDef, nullable: bool) -> Column:
    type_ = definition.kind or exp.DataType.build("text")
    family = family_of(type_)
    parameters = [int(parameter.name) for parameter in type_.expressions if parameter.name.isdigit()]
    size = None
    if family == "text" and parameters:
        size = parameters[0]
    elif type_.is_type("decimal") and parameters:
        size = parameters[1] if len(parameters) > 1 else 0
        family = "number" if size else "integer"
    return Column(
        table, definition.name, bool(definition.this.args.get("quoted")), type_, family, nullable, size
    )


def _attach(constraint: _Constraint, catalog: Catalog) -> None:
    table, node = _find_table(catalog, constraint.table), constraint.node
    if isinstance(node, exp.PrimaryKey | exp.PrimaryKeyColumnConstraint):
        table.primary_key = _find_columns(table, constraint.columns)
        table.unique_keys.append(table.primary_key)
    elif isinstance(node, exp.UniqueColumnConstraint):
        table.unique_keys.append(_find_columns(table, constraint.columns))
    elif isinstance(node, exp.CheckColumnConstraint | exp.Check):
        _find_columns(table, [column.name for column in node.find_all(exp.Column)])
        table.checks.append(node.this)
    elif isinstance(node, exp.Reference):
        listed = isinstance(node.this, exp.Schema)
        parent = _find_table(catalog, node.this.this.name if listed else node.this.name)
        targets = _find_columns(parent, _names(node.this)) if listed else parent.primary_key
        if len(targets) != len(constraint.columns):
            raise InputError(f"a foreign key of {table.name} does not match a key of {parent.name}")
        table.foreign_keys.append(ForeignKey(_find_columns(table, constraint.columns), targets))


def _find_table(catalog: Catalog, name: str) -> Table:
    if table := catalog.table(name):
        return table
    raise InputError(f"a constraint names the table {name}, which is not created")


def _find_columns(table: Table, names: Sequence[str]) -> tuple[Column, ...]:
    columns = []
    for name in names:
        if not (column := table.column(name)):
            raise InputError(f"a constraint names the column {table.name}.{name}, which does not exist")
        columns.append(column)
    return tuple(columns)
