"""A mutant as a coloured diff, with the witness that proves it."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.text import Text

from critique.corrupt.mutate import Mutation
from critique.records import Corruption
from critique.report.diff import Line, diff
from critique.report.text import as_printed, plain
from critique.report.witness import render_witness
from critique.run.proving.jsonlines import Request

_LINE_STYLES = {"-": "red", "+": "green"}
_KEY = "- is the original, + is the mutant, and ^ marks the edit.\n"


def mutant_line(request: Request, mutation: Mutation) -> dict[str, object]:
    line = {
        "id": request.id,
        "testcase": request.case and request.case.name,
        "original": request.queries.get("sql"),
        "mutant": mutation.mutant,
        "corruption": mutation.corruption and mutation.corruption.model_dump(mode="json"),
    }
    return line | ({"skipped": mutation.skipped} if mutation.skipped else {})


def bug_name(bug: Corruption) -> str:
    return f"{bug.kind} / {bug.operator} ({bug.effect})"


def bug_in_words(bug: Corruption) -> Text:
    return plain(f"The mutant {bug.description}.\n").append(_KEY, "dim")


def render_mutant(request: Request, mutation: Mutation) -> RenderableType:
    corruption = mutation.corruption
    if not (corruption and mutation.mutant):
        return plain(f"{request.id}: no mutant: {mutation.skipped}", "yellow")
    return Group(
        plain(f"{request.id}: {bug_name(corruption)}", "bold"),
        bug_in_words(corruption),
        *render_diff(diff(request.queries["sql"], mutation.mutant, corruption.edits)),
        *render_witness(corruption.witness, "The original", "The mutant"),
    )


def render_diff(lines: Iterable[Line], indent: str = "") -> Iterator[Text]:
    """Print it with `crop=False`: it is not folded, so that the carets stay under the edit."""
    for line in lines:
        style = _LINE_STYLES.get(line.sign, "")
        text, carets = _unfolded(indent + line.sign, style), f"{indent} "
        for piece, edited in line.pieces:
            shown = as_printed(piece).replace("\t", "    ")
            text.append(shown, "bold reverse" if edited else None)
            carets += ("^" if edited else " ") * cell_len(shown)
        yield text
        if "^" in carets:
            yield _unfolded(carets, style)


def _unfolded(text: str, style: str) -> Text:
    return Text(text, style, no_wrap=True, overflow="ignore")
