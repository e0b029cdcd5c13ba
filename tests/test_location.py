"""Whether a review's quotes point at the bug."""

import pytest

from critique.analysis.location import aim
from critique.records import Edit
from critique.sql.changes import splice

ORIGINAL = """SELECT team_id, SUM(cost) AS cost, MAX(price) AS top, 'done' AS state
FROM jobs AS j
LEFT JOIN teams AS t ON t.id = j.team_id
WHERE j.state = 'Done' AND j.deleted IS NULL -- live ones
GROUP BY team_id
ORDER BY cost DESC"""


def edit(before, after, context=""):
    start = ORIGINAL.index(context + before) + len(context)
    return Edit(start=start, end=start + len(before), before=before, after=after)


INNER = [edit("LEFT JOIN", "JOIN")]
COLUMN = [edit("price", "cost")]
LOWER = [edit("'Done'", "'DONE'")]
DROPPED = [edit(" AND j.deleted IS NULL", "")]
LAST = [edit(" DESC", "")]
SEVERAL = [edit("", "DISTINCT a_long_name + ", "SUM("), *DROPPED, edit("DESC", "ASC")]


@pytest.mark.parametrize(
    ("edits", "quotes", "expected"),
    [
        (INNER, ["JOIN teams AS t"], "bug"),
        (INNER, ["as j join   TEAMS"], "bug"),
        (INNER, ["`JOIN teams`"], "bug"),
        (INNER, ["```sql\nJOIN teams\n```"], "bug"),
        (INNER, ["JOIN teams ... j.team_id"], "bug"),
        (INNER, ["IN tea"], "bug"),
        (INNER, ["JOIN teams AS t;"], "bug"),
        (LOWER, ["state = \u2018DONE\u2019"], "bug"),
        (INNER, ["FROM jobs AS j"], "elsewhere"),
        (INNER, ["FROM jobs AS j\n"], "elsewhere"),
        (INNER, ["teams AS t"], "elsewhere"),
        (INNER, ["GROUP BY team_id", "JOIN"], "bug"),
        (INNER, ["LEFT JOIN teams"], "not_found"),
        (INNER, ["", " ", "...", "``", "the join"], "not_found"),
        (INNER, ["o"], "not_found"),
        (INNER, [], "not_found"),
        (COLUMN, ["cost"], "bug"),  # the third of four
        (COLUMN, ["SUM(cost)"], "elsewhere"),
        (LOWER, ["'DONE'"], "bug"),
        (LOWER, ["'done'"], "elsewhere"),
        (LOWER, ["j.state='done'"], "bug"),
        (DROPPED, ["j.state = 'Done'"], "bug"),
        (DROPPED, ["GROUP BY"], "bug"),
        (DROPPED, ["WHERE j.state"], "elsewhere"),
        (DROPPED, ["AND j.deleted IS NULL"], "not_found"),
        (LAST, ["ORDER BY cost"], "bug"),
        (LAST, ["ORDER BY"], "elsewhere"),
        (SEVERAL, ["a_long_name"], "bug"),
        (SEVERAL, ["'Done'"], "bug"),
        (SEVERAL, ["ASC"], "bug"),
        (SEVERAL, ["ORDER BY cost"], "elsewhere"),
        (SEVERAL, ["MAX(price)"], "elsewhere"),
    ],
)
def test_where_quotes_point(edits, quotes, expected):
    assert aim(splice(ORIGINAL, edits), edits, quotes) == expected


@pytest.mark.parametrize("edits", [INNER, COLUMN, DROPPED, LAST, SEVERAL])
@pytest.mark.parametrize(
    "quotes_of",
    [
        lambda sql: [sql],
        lambda sql: [" ".join(sql.lower().split())],
        lambda sql: [sql[25:]],
        lambda sql: [sql[:90], sql[90:]],
        str.splitlines,
        str.split,
    ],
)
def test_quoting_most_of_the_query_does_not_count(edits, quotes_of):
    mutant = splice(ORIGINAL, edits)
    assert aim(mutant, edits, quotes_of(mutant)) == "too_wide"


def test_a_long_comment_does_not_hide_a_wide_quote():
    comment, query = f"/* {'notes ' * 50}*/\n", "SELECT '--', a FROM t WHERE a > 7"
    edits = [Edit(start=len(comment + query) - 1, end=len(comment + query), before="8", after="7")]
    assert [aim(comment + query, edits, [quote]) for quote in (query, "a > 7")] == ["too_wide", "bug"]


def test_a_large_edit_may_be_quoted_in_full_but_not_with_all_the_rest():
    added = "COALESCE(NULLIF(a_long_name, 0), another_long_name)"
    mutant, edits = f"SELECT {added} FROM t", [Edit(start=7, end=8, before="a", after=added)]
    assert [aim(mutant, edits, [quote]) for quote in (added, mutant)] == ["bug", "too_wide"]
