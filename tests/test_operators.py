"""What the join, group and date operators propose on the sample schema, before any proof."""

import pytest

from shop import check, proposals

TIME = "COMPLETION_DETAILS_TIME"
RECENT = f"SELECT ID FROM TASKS WHERE {TIME} >= "

# The operator, a query with the edited part in «», and all that may replace that part.
TABLE = [
    (
        "swap_join_key",
        "SELECT 1 FROM TASKS t JOIN (SELECT ID FROM WORKERS) w ON t.«EXECUTOR_ID» = w.ID",
        ["ID", "COMPLETING_WORKER_ID"],
    ),
    (
        "swap_join_key",
        "select 1 from workers where «organization_id» in (select id from organizations)",
        ["id"],
    ),
    (
        "swap_join_key",
        "SELECT 1 FROM WORKERS WHERE «ORGANIZATION_ID» NOT IN (SELECT ID FROM ORGANIZATIONS)",
        ["ID"],
    ),
    (
        "swap_join_key",
        "SELECT 1 FROM ORGANIZATIONS WHERE ID IN (SELECT «ORGANIZATION_ID» FROM WORKERS)",
        ["ID"],
    ),
    ("swap_join_key", "SELECT 1 FROM WORKERS w, ORGANIZATIONS o WHERE (w.«ORGANIZATION_ID» = o.ID)", ["ID"]),
    (
        "swap_join_key",
        "SELECT 1 FROM WORKERS w WHERE EXISTS (SELECT 1 FROM ORGANIZATIONS WHERE ID = w.«ORGANIZATION_ID»)",
        ["ID"],
    ),
    (
        "swap_join_key",
        "WITH Live AS (SELECT * FROM WORKERS) "
        "SELECT 1 FROM LIVE w JOIN ORGANIZATIONS o ON w.«ORGANIZATION_ID» = o.ID",
        ["ID"],
    ),
    ("swap_join_key", "SELECT 1 FROM TASKS WHERE «ID» = EXECUTOR_ID", []),
    ("left_join", "select 1 from tasks t «inner join» workers w on t.id = w.id", ["left join"]),
    ("left_join", "SELECT 1 FROM TASKS «CROSS JOIN» WORKERS", []),
    ("inner_join", "SELECT 1 FROM TASKS t «LEFT OUTER JOIN» WORKERS w ON t.ID = w.ID", ["JOIN"]),
    ("inner_join", "SELECT 1 FROM TASKS «FULL JOIN» (SELECT ID FROM WORKERS) w USING (ID)", ["JOIN"]),
    ("drop_group_key", "SELECT NAME FROM WORKERS GROUP BY «ID, NAME»", ["NAME", "ID"]),
    ("drop_group_key", "SELECT ID, COUNT(*), NAME FROM WORKERS GROUP BY «ALL»", ["3", "1"]),
    ("drop_group_key", "SELECT NAME FROM WORKERS«\nGROUP BY 1»\nORDER BY 1", [""]),
    (
        "add_group_key",
        "SELECT NAME FROM ORGANIZATIONS WHERE NOT _FIVETRAN_DELETED GROUP BY «1»",
        ["1, TIMEZONE", "1, ID"],
    ),
    ("add_group_key", "SELECT ID FROM ORGANIZATIONS GROUP BY «1»", []),
    (
        "add_group_key",
        "SELECT o.NAME FROM (SELECT ID, NAME FROM WORKERS) o GROUP BY\n  «o.NAME»",
        ["o.NAME,\n  o.ID"],
    ),
    ("group_by_raw_time", f"SELECT DATE_TRUNC('week', {TIME})::DATE AS wk FROM TASKS GROUP BY «wk»", [TIME]),
    ("group_by_raw_time", f"SELECT DATE({TIME}), COUNT(*) FROM TASKS GROUP BY «ALL»", [TIME]),
    ("change_time_grain", f"SELECT DATE_TRUNC('«WEEK»', {TIME}) FROM TASKS GROUP BY 1", ["DAY", "MONTH"]),
    ("change_time_grain", f"SELECT «{TIME}::DATE» FROM TASKS GROUP BY ALL", [f"DATE_TRUNC('week', {TIME})"]),
    (
        "change_time_grain",
        f"WITH c AS (SELECT DATE_TRUNC(«day», {TIME}) d FROM TASKS) SELECT d FROM c GROUP BY d",
        ["hour", "week"],
    ),
    ("flip_date_direction", RECENT + "DATEADD('week', «-8», CURRENT_DATE())", ["8"]),
    ("flip_date_direction", RECENT + "DATEADD(day, «1», COMPLETE_BEFORE)", ["-1"]),
    ("flip_date_direction", RECENT + "CURRENT_DATE() «-» INTERVAL '8 weeks'", ["+"]),
    ("flip_date_direction", RECENT + "CURRENT_DATE «-» 30", ["+"]),
    ("flip_date_direction", "SELECT ID «-» 1 FROM TASKS", []),
    ("flip_date_comparison", f"SELECT ID FROM TASKS WHERE ID > 1 AND {TIME} /* é */ «<» CURRENT_DATE", [">"]),
    ("wrong_date_unit", RECENT + "DATEADD('«month»', -3, CURRENT_DATE())", ["week", "quarter"]),
    ("wrong_date_unit", RECENT + "CURRENT_DATE - INTERVAL '8 «weeks»'", ["days", "months"]),
    ("wrong_date_unit", RECENT + "DATE_TRUNC('«year»', CURRENT_DATE())", ["month", "quarter"]),
    (
        "wrong_date_unit",
        f"SELECT TIMESTAMPDIFF(«MINUTE», COMPLETE_BEFORE, {TIME}) FROM TASKS",
        ["SECOND", "HOUR"],
    ),
    ("wrong_date_length", RECENT + "DATEADD('day', -«14», CURRENT_DATE())", ["13", "15", "28"]),
    ("wrong_date_length", RECENT + "CURRENT_DATE - INTERVAL '«1» month'", ["2"]),
    ("flip_date_direction", RECENT + "DATEADD('week', («-8»), CURRENT_DATE())", ["8"]),
    ("shift_date_part", f"SELECT ID FROM TASKS WHERE QUARTER({TIME}) = «1» AND ID = 1", ["2"]),
    (
        "swap_join_key",
        'SELECT 1 FROM "WORKERS" JOIN "ORGANIZATIONS" "O" ON «"ORGANIZATION_ID"» = "O"."ID"',
        ['"ID"'],
    ),
    ("shift_date_literal", RECENT + "'«2025-01-01» 00:00:00'", ["2024-12-31", "2025-01-02"]),
    (
        "swap_datediff_arguments",
        f"SELECT DATEDIFF('day', «{TIME},\r\n CURRENT_DATE()») FROM TASKS",
        [f"CURRENT_DATE(),\r\n {TIME}"],
    ),
]


@pytest.mark.parametrize(("operator", "marked", "replacements"), TABLE)
def test_proposals(schema, operator, marked, replacements):
    check(operator, marked, replacements, schema)


def test_group_by_all_is_found_beside_another(schema):
    sql = "WITH c AS (SELECT ID, NAME FROM WORKERS GROUP BY ALL) SELECT NAME, COUNT(*) FROM c GROUP BY "
    assert sql + "1, ID" in proposals("add_group_key", sql + "ALL", schema)


def test_a_key_is_passed_through_a_cte_that_hides_it(schema):
    sql = "WITH c AS (SELECT NAME{0} FROM ORGANIZATIONS) SELECT NAME, COUNT(*) FROM c GROUP BY 1{0}"
    assert sql.format(", TIMEZONE") in proposals("add_group_key", sql.format(""), schema)


def test_a_grain_changes_wherever_it_is_repeated(schema):
    sql = "SELECT {0} FROM TASKS WHERE DATE(COMPLETE_BEFORE) > '2025-01-01' GROUP BY {0} ORDER BY {0}"
    found = proposals("change_time_grain", sql.format("DATE(COMPLETE_BEFORE)"), schema)
    assert found == [sql.format("DATE_TRUNC('week', COMPLETE_BEFORE)")]
