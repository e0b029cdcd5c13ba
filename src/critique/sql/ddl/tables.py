"""CREATE TABLE, CREATE VIEW and ALTER TABLE."""

from dataclasses import replace

from critique.errors import InputError, first_line
from critique.sql.ddl.drafts import Draft, TableDraft, ViewDraft
from critique.sql.ddl.elements import read_column, read_element, read_type
from critique.sql.ddl.tokens import Cursor, Path

# What would be a constraint lost, if it came among a table's options because a bracket closed early.
_NOT_OPTIONS = {"CHECK", "CONSTRAINT", "UNIQUE", "FOREIGN", "REFERENCES", "CREATE", "ALTER"}
# fmt: off
_HARMLESS_ACTIONS = (
    "OWNER TO", "ENABLE", "DISABLE", "FORCE", "NO", "CLUSTER", "REPLICA", "VALIDATE", "SUSPEND", "RESUME",
    "RESET", "UNSET", "OPTIONS", "ALTER CONSTRAINT", "RENAME CONSTRAINT", "DROP CONSTRAINT",
    "DROP PRIMARY KEY", "DROP CLUSTERING", "ADD ROW ACCESS", "ADD SEARCH OPTIMIZATION", "ADD DATA METRIC",
    "ADD AGGREGATION POLICY", "ADD JOIN POLICY", "ADD STORAGE LIFECYCLE", "DROP ROW ACCESS", "SET",
)
# fmt: on


def create_relation(cursor: Cursor, draft: Draft) -> None:
    modifiers = {token.key for token in cursor.until({cursor.statement.subject}).tokens}
    cursor.take()
    if modifiers & {"VIRTUAL", "SEMANTIC", "EVENT"} or cursor.accept("FUNCTION _ ("):
        return
    optional = cursor.accept("IF NOT EXISTS")
    path = cursor.path()
    optional |= cursor.accept("IF NOT EXISTS")
    if draft.dialect == "sqlite" and path[-1].lower().startswith("sqlite_"):
        return  # the engine's own
    if draft.relations.exactly(path):
        if optional:
            return
        if "REPLACE" not in modifiers:
            raise InputError(f"table {path[-1]} is created twice")
    relation = _view(cursor.over(cursor.left)) or _table(cursor, path, draft)
    if "EXTERNAL" in modifiers and isinstance(relation, TableDraft):
        for column in relation.columns.values():
            column.generated = None  # from a file, not from other columns
    draft.relations.add(path, relation)


def alter_table(cursor: Cursor, draft: Draft) -> None:
    cursor.seek("TABLE")
    optional = cursor.accept("IF EXISTS")
    cursor.accept("ONLY")
    path = cursor.path()
    # Dumps also alter sequences and views as tables, and tables that they are about to drop.
    adds = cursor.peek() == "ADD" and not optional
    table = existing_table(path, draft) if adds else draft.relations.find(path)
    if not isinstance(table, TableDraft):
        return
    verb = ""
    for action in cursor.split():
        if action.accept(*_HARMLESS_ACTIONS):
            verb = "SET"
        elif action.accept("ATTACH PARTITION"):
            if partition := existing_table(action.path(), draft):
                table.partitions.append((partition, action))
        else:
            # Snowflake does not repeat the verb in a list.
            verb = action.take().text.upper() if action.peek() in ("ADD", "ALTER", "MODIFY") else verb
            for part in action.brackets().split() if verb and action.peek() == "(" else [action]:
                _change(verb, part, table)


def existing_table(path: Path, draft: Draft) -> TableDraft | None:
    """None for a view."""
    if not (found := draft.relations.find(path)):
        raise InputError(f"the table {'.'.join(path)} is not created before this statement")
    return found if isinstance(found, TableDraft) else None


def _view(cursor: Cursor) -> ViewDraft | None:
    """A view, or a table that only a query defines."""
    listed = cursor.brackets() if cursor.peek() == "(" else cursor.over([])
    if cursor.peek() == "CLONE" or not cursor.seek("AS"):  # a clone is taken AS OF a time
        return None
    columns = listed.split()
    typed = any(column.peek(1) not in ("", "COMMENT", "WITH") for column in columns)
    if typed and cursor.statement.subject == "TABLE":
        return None
    query = cursor.left
    for ending in ("WITH DATA", "WITH NO DATA", "WITH CHECK OPTION", "WITH _ CHECK OPTION"):
        if cursor.over(query[-(size := len(ending.split())) :]).accept(ending):
            query = query[:-size]
    return ViewDraft([column.name() for column in columns], cursor.over(query).text)


def _table(cursor: Cursor, path: Path, draft: Draft) -> TableDraft | ViewDraft:
    table = TableDraft(cursor.over(cursor.tokens), draft.relations.qualified(path))
    parent = _read_origin(cursor, table, draft)
    elements = cursor.brackets().split() if cursor.peek() == "(" else []
    if elements and cursor.accept("WITH PARTITION COLUMNS") and cursor.peek() == "(":
        elements += cursor.brackets().split()
    for name in cursor.brackets().split() if cursor.accept("INHERITS") else ():
        _copy(name.path(), table, draft, keys=False)
    inherited = set(table.columns)
    for element in elements:
        if element.accept("LIKE"):
            _copy(element.path(), table, draft, keys=element.seek("INCLUDING"))
        elif element.peek().strip('"').lower() in inherited:
            read_column(element, table, inherited=True)
        else:
            read_element(element, table)
    _read_options(cursor, table, parent)
    return table if table.columns else ViewDraft([], "")  # a name, with nothing to query


def _read_origin(cursor: Cursor, table: TableDraft, draft: Draft) -> TableDraft | None:
    """Take the columns of the table that it is made from, if any. For a partition, return its parent."""
    if cursor.accept("CLONE"):
        # An export lists a clone even if its source is in another data set, or is gone.
        if draft.relations.find(source := cursor.path()):
            _copy(source, table, draft)
    elif cursor.accept("LIKE", "COPY"):
        _copy(cursor.path(), table, draft)
    elif cursor.accept("PARTITION OF"):
        return _copy(cursor.path(), table, draft)
    else:
        cursor.accept("CLUSTER BY (", "CLUSTER BY LINEAR (")  # Snowflake puts it before the columns
        if cursor.peek() not in ("(", "OPTIONS", "WITH", "LOCATION", "OF"):
            raise cursor.unreadable()
    return None


def _read_options(cursor: Cursor, table: TableDraft, parent: TableDraft | None) -> None:
    if parent:
        parent.partitions.append((table, cursor.until({"PARTITION"})))
    options = cursor.until(_NOT_OPTIONS | {"AS"})
    if cursor.peek() in _NOT_OPTIONS:
        raise cursor.unreadable()
    if cursor.dialect == "postgres" and options.seek("PARTITION BY _"):
        table.partition_key = [term.until({"COLLATE"}).text for term in options.brackets().split()]


def _copy(path: Path, table: TableDraft, draft: Draft, keys: bool = True) -> TableDraft | None:
    if source := existing_table(path, draft):
        table.columns |= {name: replace(column) for name, column in source.columns.items()}
        table.checks += source.checks
        table.not_null += source.not_null
        if keys:
            table.keys += source.keys
            table.references += source.references
    return source


def _change(verb: str, action: Cursor, table: TableDraft) -> None:
    if not verb or action.peek() in ("DROP", "RENAME"):
        raise InputError(
            f"cannot follow the change '{first_line(action.text, 40)}'; export the schema as it is now"
        )
    action.accept("COLUMN")
    if verb == "ADD" and action.accept("IF NOT EXISTS"):
        read_column(action, table, inherited=True)
    elif verb == "ADD":
        read_element(action, table)
    elif verb in ("ALTER", "MODIFY"):
        _alter_column(action, table)


def _alter_column(action: Cursor, table: TableDraft) -> None:
    name = action.name()
    if not (column := table.columns.get(name.lower())):
        raise InputError(f"the column {table.path[-1]}.{name} does not exist")
    if action.accept("SET NOT NULL", "NOT NULL", "ADD GENERATED"):
        column.required = True
    elif action.accept("DROP NOT NULL"):
        column.required = False
    elif action.accept("SET DATA TYPE", "TYPE"):
        column.type = read_type(action)
    elif action.accept("SET EXPRESSION AS"):
        column.generated = action
    elif not action.accept("SET", "UNSET", "RESET", "DROP", "COMMENT", "RESTART", "OPTIONS"):
        raise action.unreadable()
