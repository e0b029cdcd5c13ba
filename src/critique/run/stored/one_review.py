"""Read one review's folder as a run of one item."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from critique.errors import InputError
from critique.filenames import JOURNALS, ORIGINAL, RECORD, REPLY, SHOWN
from critique.records import (
    Assessment,
    Corruption,
    Frozen,
    Header,
    Item,
    LabelSource,
    Participant,
    Reply,
    Review,
    Run,
    Standing,
    StoredCase,
    Verdict,
)
from critique.records.words import Label
from critique.run.stored.journal import first_problem, read_journal
from critique.textfile import read_text, user_path


class _Record(Frozen):
    """What `OutputTree` writes, as far as a story needs it."""

    run_id: str
    item_id: str
    testcase: str
    coder_provider: str
    coder_run: int
    critic_provider: str
    critic_run: int
    label: Label
    label_source: LabelSource | None
    original_standing: Standing
    twin: bool = False
    error_types: tuple[str, ...] = ()
    corruption: Corruption | None
    skipped: str | None = None
    verdict: Verdict | None
    reason: str | None = None
    assessment: Assessment | None = None
    error: str | None


def names_a_review(path: Path) -> bool:
    path = user_path(path)
    return (path.suffix == ".json" and path.stem.startswith(Path(RECORD).stem)) or (path / RECORD).is_file()


def read_review(path: Path) -> Run:
    """From its run's journal. Away from that, the task and the revisions are not known."""
    path = user_path(path)
    path = path / RECORD if path.is_dir() else path
    text = read_text(path)
    try:
        record = _Record.model_validate_json(text)
    except ValidationError as error:
        hint = "; for a tree of Critique Evals, give the case's folder" if '"coder_provider"' in text else ""
        raise InputError(f"{path} is not a review's record: {first_problem(error)}{hint}") from None
    return _in_journal(path, record) or _on_its_own(path.parent, record)


def _in_journal(path: Path, record: _Record) -> Run | None:
    root = path.resolve().parent.parent.parent.parent  # above the review's, the pair's and the case's folders
    journals = (root / JOURNALS).glob("*.jsonl*")
    if not (journal := next((found for found in journals if found.name.startswith(record.run_id)), None)):
        return None
    run, key = read_journal(journal), (record.item_id, record.critic_provider, record.critic_run)
    reviews = [review for review in run.reviews if review.key == key]
    items = [item for item in run.items if item.id == record.item_id]
    return replace(run, items=items, reviews=reviews) if reviews else None


def _on_its_own(folder: Path, record: _Record) -> Run:
    sql, original, reply = (
        read_text(file) if (file := folder / name).is_file() else "" for name in (SHOWN, ORIGINAL, REPLY)
    )
    fields, critic = dict(record), record.critic_provider
    item = Item.model_validate(
        fields
        | {"id": record.item_id, "coder": record.coder_provider, "iteration": record.coder_run}
        | {"sql": sql, "original": original, "errors": record.error_types}
    )
    review = Review.model_validate(
        fields | {"critic": critic, "repeat": record.critic_run, "reply": Reply(text=reply)}
    )
    case = StoredCase(
        name=record.testcase, description="", task="", reference="", ground_truth=False, schema_name=""
    )
    header = Header(
        run_id=record.run_id,
        started=datetime.min.replace(tzinfo=UTC),
        versions={},
        coders=(),
        critics=(Participant(name=critic),),
        iterations=1,
        critic_n=1,
        corrupt=None,
        seed=0,
        cases=(case,),
        schemas=(),
    )
    return Run(header, items=[item], reviews=[review])
