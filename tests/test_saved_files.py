"""Each kind of file that people write gives the clean file's result, however their editor saved it."""

import pytest

from critique.cases import Suite, schema_from_file
from critique.critics.checks import read_checks
from critique.critics.styles.options import StyleOptions
from critique.run.casting.config import load_config
from critique.run.judging.items import read_items
from critique.sql.ddl import catalog_of
from critique.textfile import write_file

FILES = {
    "case.toml": (
        'schema = "sample"\ntask = """\nCount\nthe cafés."""\nreference = "SELECT 1"\n',
        lambda path: Suite(path.parent).case("case").task,
        "Count\nthe cafés.",
    ),
    "critique.toml": (
        '[providers.mine]\napi = "openai"\nmodel = "m"\nsystem = """\nSois\nsévère."""\n',
        lambda path: load_config(path).providers["mine"].system,
        "Sois\nsévère.",
    ),
    "checks.toml": (
        "[checks.place]\nkind = 'pattern'\npattern = 'café'\n",
        lambda path: read_checks(path).by_name["place"].pattern,
        "café",
    ),
    "rubric.toml": (
        '[grades]\n"Très bien" = "Right."\nMal = "Wrong."\n',
        lambda path: list(StyleOptions(rubric=path).rubric_with("grades").grades),
        ["Très bien", "Mal"],
    ),
    "schema.sql": (
        '-- Menus\nCREATE TABLE menu (\n  id INT, -- the key\n  "café" TEXT\n);\n',
        lambda path: [c.name for c in catalog_of(schema_from_file(path, "duckdb")).tables[0].columns],
        ["id", "café"],
    ),
    "items.csv": (
        "id,instruction,output\n1,Order.,Un café\n",
        lambda path: [(item.id, item.output) for item in read_items(path).texts],
        [("1", "Un café")],
    ),
    "items.jsonl": (
        '{"id": 1, "instruction": "Order.", "output": "Un café"}\n',
        lambda path: [(item.id, item.output) for item in read_items(path).texts],
        [("1", "Un café")],
    ),
}
WAYS = {
    "clean": lambda text: text.encode(),
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: f"\n  \n{text}\n\n".encode(),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, way):
    text, read, expected = FILES[name]
    (path := tmp_path / name).write_bytes(WAYS[way](text))
    assert read(path) == expected


def test_a_private_file_stays_private_when_it_is_written_again(tmp_path):
    (path := tmp_path / "sheet.csv").touch(mode=0o600)
    write_file(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
