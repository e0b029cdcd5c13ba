"""Each rule respells one thing. None touches a date function, a ratio or an output column's name."""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from critique.sql.changes import Change, Rule, change
from critique.sql.clauses import MIRRORED, group_keys
from critique.sql.source import Source
from critique.sql.spans import token_span


def rename_table_aliases(source: Source, query: exp.Query) -> Iterator[Change]:
    """`TASKS t` becomes `TASKS task`."""
    if query is not source.tree:
        return
    in_use = {identifier.name.lower() for identifier in query.find_all(exp.Identifier)}
    in_use |= {column.name.lower() for table in source.catalog.tables for column in table.columns}
    tables = [table for table in source.names.readings() if table.alias]
    for old, name in {table.alias.lower(): table.name.lower() for table in tables}.items():
        new = name.removesuffix("s") if len(name) < 8 else name[:3]
        if new not in in_use and new.isidentifier():
            in_use.add(new)
            uses = [
                column.args["table"] for column in query.find_all(exp.Column) if column.table.lower() == old
            ]
            uses += [alias.this for alias in query.find_all(exp.TableAlias) if alias.name.lower() == old]
            yield change(f"renames {old} to {new}", *(source.replace(use, new) for use in uses))


def spell_out_join(source: Source, join: exp.Join) -> Iterator[Change]:
    """JOIN becomes INNER JOIN, and LEFT JOIN becomes LEFT OUTER JOIN."""
    if not join.kind and not join.method and join.args.get("on"):
        word = next(token for token in source.tokens(join) if token.token_type is TokenType.JOIN)
        words = source.keyword("OUTER JOIN" if join.side else "INNER JOIN")
        yield change("spells out the join's type", source.replace(token_span(word), words))


def mirror_comparison(source: Source, comparison: exp.Binary) -> Iterator[Change]:
    """`a >= b` becomes `b <= a`, unless b is a bare constant."""
    if isinstance(comparison.right, exp.Column | exp.Func):
        sign = MIRRORED.get(type(comparison), "=")
        yield change("mirrors a comparison", source.swap(comparison.left, comparison.right, f" {sign} "))


def reorder_conditions(source: Source, both: exp.And) -> Iterator[Change]:
    """`a AND b` becomes `b AND a`."""
    previous = both.left.right if isinstance(both.left, exp.And) else both.left
    yield change("reorders two conditions", source.swap(previous, both.right))


def use_flag_directly(source: Source, test: exp.EQ) -> Iterator[Change]:
    """`flag = FALSE` becomes `NOT flag`, and `flag = TRUE` becomes `flag`."""
    in_a_condition = isinstance(test.parent, exp.And | exp.Or | exp.Where | exp.If)
    if in_a_condition and isinstance(test.left, exp.Column) and isinstance(test.right, exp.Boolean):
        prefix = "" if test.right.this else source.keyword("NOT ")
        yield change("tests a flag directly", source.replace(test, prefix + source.written(test.left)))


def case_to_iff(source: Source, case: exp.Case) -> Iterator[Change]:
    """A CASE with one branch becomes Snowflake's IFF."""
    branches, default = case.args["ifs"], case.args.get("default")
    if source.schema.dialect == "snowflake" and not case.this and len(branches) == 1 and default:
        arguments = ", ".join(map(source.written, (branches[0].this, branches[0].args["true"], default)))
        yield change("uses IFF for CASE", source.replace(case, f"{source.keyword('IFF')}({arguments})"))


def respell_group_key(source: Source, select: exp.Select) -> Iterator[Change]:
    """A key that the SELECT shows becomes its ordinal."""
    shown = [projection.unalias() for projection in select.expressions]
    written = select.args["group"].expressions if select.args.get("group") else []
    for key, meaning in zip(written, group_keys(source, select), strict=False):
        if meaning in shown and not key.is_int and not select.is_star:
            yield change("groups by ordinal", source.replace(key, str(shown.index(meaning) + 1)))


def spell_out_ascending(source: Source, key: exp.Ordered) -> Iterator[Change]:
    """`ORDER BY a` becomes `ORDER BY a ASC`."""
    if key.args.get("desc") is None:
        yield change("spells out ASC", source.append(key.this, source.keyword(" ASC")))


RULES = (
    Rule(rename_table_aliases, at=(exp.Select, exp.SetOperation)),
    Rule(spell_out_join, at=(exp.Join,)),
    Rule(mirror_comparison, at=(exp.EQ, *MIRRORED)),
    Rule(reorder_conditions, at=(exp.And,)),
    Rule(use_flag_directly, at=(exp.EQ,)),
    Rule(case_to_iff, at=(exp.Case,)),
    Rule(respell_group_key, at=(exp.Select,)),
    Rule(spell_out_ascending, at=(exp.Ordered,)),
)
