"""The JSON Schemas in docs/schemas are those of the models, and real output fits them."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from loopback import Raw
from schemas import SCHEMAS, check_output, generated, published, validator
from styled import in_style

REFRESH = "./run.sh test tests/test_schemas.py --refresh-schemas"


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_published_schema_is_current(name, request):
    schema, path = generated(name), published(name)
    if request.config.getoption("--refresh-schemas"):
        Draft202012Validator.check_schema(schema)
        path.write_bytes(json.dumps(schema, indent=2).encode() + b"\n")
    if json.loads(path.read_bytes()) != schema:
        pytest.fail(f"docs/schemas/{path.name} is stale. To refresh it: {REFRESH}", pytrace=False)


def test_real_output_fits_and_wrong_output_does_not(critique, server, suite):
    reference = suite.case("sql_basic_query").reference.strip()

    def script(call):
        if call.body["model"] == "down":
            return Raw({"error": {"message": "no"}}, 400)
        if not call.query:
            return f"```sql\n{reference}\n```"
        return in_style(call, call.query == reference, "COUNT(*)", reference)

    server.script = script
    cast = "--coder gpt --critic gpt,gpt:down,lint --style rubric"
    outcome = critique(
        f"-t sql_basic_query {cast} --corrupt drop_filter --twins --revise 1 --min-catch-rate 0.5"
    )
    assert check_output(Path("output")) >= {"run", "query", "item", "review", "step", "repair", "recheck"}

    summary, record = outcome.summary, outcome.records[0]
    assert summary["gate"]["checks"]
    assert not validator("summary").is_valid(summary | {"critics": [{"critic": "gpt"}]})
    assert not validator("run_record").is_valid(record | {"verdict": "MAYBE"})
    assert validator("run_record").is_valid(record | {"added_later": 1})
    for line in ({}, {"type": "review"}, {"type": "other"}):
        assert not validator("journal_line").is_valid(line)
