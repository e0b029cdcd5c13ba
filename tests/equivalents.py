"""Pairs of queries that are equivalent by construction, made with none of the oracle's code."""

import sqlglot


def equivalent_pairs(sql, dialect):
    """(label, a, b) for each construction that fits the query."""
    text = sql.strip().rstrip(";")
    tree = sqlglot.parse_one(text, dialect)
    if not tree.args.get("order") and not tree.args.get("limit"):
        yield "wrapped", text, f"SELECT * FROM ({text}\n) AS whole"
        yield "sorted", text, f"SELECT * FROM ({text}\n) AS whole ORDER BY 1 DESC"
    if tree.args.get("limit") and tree.args.get("order") and not tree.args.get("offset"):
        head, limit = _split_at_limit(text, dialect)
        # Each is a valid way of running the query, which leaves its ties open.
        for way in ("ASC", "DESC"):
            yield "tie under LIMIT", text, f"{head}\n, 1 {way} {limit}"
        yield "tie under LIMIT", f"{head}\n, 1 DESC {limit}", text


def _split_at_limit(text, dialect):
    tokens = sqlglot.Dialect.get_or_raise(dialect).tokenize(text)
    start = [token.start for token in tokens if token.token_type is sqlglot.TokenType.LIMIT][-1]
    return text[:start], text[start:]
