"""The suite that `critique init` writes, from the templates in `starter/`."""

from pathlib import Path
from string import Template

from critique.cases.writing import write_new_files
from critique.records import Dialect

_TEMPLATES = Path(__file__).with_name("starter")
_USUAL = {"integer": "INTEGER", "text": "TEXT", "unenforced": ""}
_SPELLINGS = {"bigquery": {"integer": "INT64", "text": "STRING", "unenforced": " NOT ENFORCED"}}


def write_starter(folder: Path, dialect: Dialect) -> list[Path]:
    words = _SPELLINGS.get(dialect, _USUAL) | {"dialect": dialect}
    templates = sorted(path for path in _TEMPLATES.rglob("[!.]*") if path.is_file())
    files = {
        path.relative_to(_TEMPLATES).as_posix(): Template(path.read_text(encoding="utf-8")).substitute(words)
        for path in templates
    }
    return write_new_files(folder, files)
