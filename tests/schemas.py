"""The published JSON Schemas: how they follow from the models, and a check of files against them."""

import json
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from critique.analysis.summary import Summary
from critique.records import Entry, RunRecord

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "schemas"
SCHEMAS = {
    "run_record": (RunRecord, "run_record.json", "format_version"),
    "summary": (Summary, "summary.json", "format_version"),
    "journal_line": (Entry, "A line of a run's journal", "type"),
}
"""The model, the title, and a field that every file has, though the model may give it a default."""


class _Plain(GenerateJsonSchema):
    def field_title_should_be_set(self, schema):
        return False


def published(name):
    return FOLDER / f"{name}.schema.json"


def generated(name):
    model, title, needed = SCHEMAS[name]
    schema = TypeAdapter(model).json_schema(mode="serialization", schema_generator=_Plain)
    schema.pop("title", None)
    definitions = schema.pop("$defs")
    required = list(dict.fromkeys([needed, *schema.get("required", ())]))
    head = {"$schema": _Plain.schema_dialect, "title": title}
    return head | schema | {"type": "object", "required": required, "$defs": definitions}


@cache
def validator(name):
    return Draft202012Validator(json.loads(published(name).read_bytes()))


def check_output(folder):
    """Validate all that a run wrote. Returns the types of the journals' lines."""
    for name in ("run_record", "summary"):
        files = list(folder.rglob(f"{name}.json"))
        assert files
        for file in files:
            validator(name).validate(json.loads(file.read_bytes()))
    lines = [
        json.loads(line) for file in folder.glob("_runs/*.jsonl") for line in file.read_bytes().splitlines()
    ]
    for line in lines:
        validator("journal_line").validate(line)
    return {line["type"] for line in lines}
