"""Every rewrite rule, in the order in which they are tried."""

from sqlglot import exp

from critique.rewrite import aliases, conditions, ctes, functions, joins, keys, keywords, subqueries
from critique.rewrite.rule import Rewrite
from critique.sql.clauses import MIRRORED

_QUERY = (exp.Select, exp.SetOperation)

_NESTING = ("subquer", "sub quer", "subselect", "sub select", "nested", "derived table", "inline view")
_CTE = (*_NESTING, "cte", "common table expression", "WITH")
_MEMBERSHIP = ("IN", "EXISTS", "correlated", "uncorrelated", "semi join", "anti join")
_PLACE = ("ON", "WHERE", "in the join", "join condition", "join predicate", "before joining")
_BRANCH = ("CASE", "IF", "iff", "iif", "conditional")
_KEYS = ("ordinal", "positional", "by position", "column number", "alias")
_ALIASES = ("alias", "qualif")
_FLAGS = ("= true", "= false", "=true", "=false")

RULES = (
    Rewrite(subqueries.in_to_exists, (exp.In, exp.NEQ), _MEMBERSHIP, once=True, replans=True),
    Rewrite(subqueries.exists_to_in, (exp.Exists,), _MEMBERSHIP, once=True, replans=True),
    Rewrite(ctes.cte_to_subquery, (exp.CTE,), _CTE, once=True, replans=True),
    Rewrite(ctes.derived_table_to_cte, (exp.Subquery,), _CTE, once=True, replans=True),
    Rewrite(ctes.subquery_to_cte, (exp.Subquery,), _CTE, once=True, replans=True),
    Rewrite(
        joins.swap_joined_tables, (exp.Select,), ("join order", "FROM", "start from"), once=True, replans=True
    ),
    Rewrite(joins.move_filter_to_where, (exp.Select,), _PLACE, once=True, replans=True),
    Rewrite(joins.move_filter_to_join, (exp.Select,), _PLACE, once=True, replans=True),
    Rewrite(joins.respell_join_type, (exp.Join,), ("INNER", "OUTER", "inner join", "outer join")),
    Rewrite(conditions.comparisons_to_between, (exp.And,), ("BETWEEN",)),
    Rewrite(conditions.between_to_comparisons, (exp.Between,), ("BETWEEN",)),
    Rewrite(conditions.comparisons_to_list, (exp.Or,), ("IN", "OR"), replans=True),
    Rewrite(conditions.list_to_comparisons, (exp.In,), ("IN", "OR"), replans=True),
    Rewrite(conditions.mirror_comparison, (exp.EQ, *MIRRORED), ("left hand", "right hand")),
    Rewrite(conditions.reorder_conditions, (exp.Where, exp.Having, exp.Join), ("filter first",), once=True),
    Rewrite(conditions.respell_not_equal, _QUERY, ("<>", "!=")),
    Rewrite(conditions.compare_flag, (exp.Column,), _FLAGS),
    Rewrite(conditions.use_flag_directly, (exp.EQ,), _FLAGS),
    Rewrite(
        functions.sum_to_count, (exp.Sum,), (*_BRANCH, "sum(case", "use sum", "using sum", "COUNT", "FILTER")
    ),
    Rewrite(functions.if_to_case, (exp.If,), _BRANCH),
    Rewrite(functions.case_to_if, (exp.Case,), _BRANCH),
    Rewrite(functions.spell_out_case, (exp.Case,), _BRANCH),
    Rewrite(functions.respell_coalesce, (exp.Coalesce,), ("coalesce", "ifnull", "nvl", "CASE")),
    Rewrite(functions.respell_count, (exp.Count,), ("count(*", "count(1")),
    Rewrite(functions.spell_out_cast, (exp.Cast,), ("::", "CAST")),
    Rewrite(keys.respell_group_keys, (exp.Group,), (*_KEYS, "GROUP BY")),
    Rewrite(keys.respell_order_keys, (exp.Order,), (*_KEYS, "ORDER BY")),
    Rewrite(keys.respell_ascending, (exp.Ordered,), ("ASC",)),
    Rewrite(aliases.alias_lone_table, (exp.Select,), _ALIASES),
    Rewrite(aliases.rename_table_aliases, _QUERY, _ALIASES),
    Rewrite(aliases.respell_as, _QUERY, (*_ALIASES, "AS")),
    Rewrite(keywords.change_keyword_case, _QUERY, ("keyword",)),
)
