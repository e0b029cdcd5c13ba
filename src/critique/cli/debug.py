"""What `--debug` shows of each entry in a journal."""

from critique.records import Frozen, Header, Item, Participant, Query, Recheck, Repair, Review, Revision, Step


def describe(entry: Frozen) -> str | None:
    match entry:
        case Header():
            return "\n".join(filter(None, map(describe, (*entry.coders, *entry.critics))))
        case Participant() if entry.prompt:
            return f"--- prompt of {entry.name}\n" + "\n\n".join(entry.prompt.values())
        case Step() if entry.item_id:
            return f"--- {entry.name} on item {entry.item_id}, before its last call\n{entry.reply.text}"
        case Query():
            outcome = entry.error or "wrote a query"
            return f"--- {entry.testcase}, {entry.coder} #{entry.iteration}: {outcome}\n{entry.reply.text}"
        case Item():
            note = entry.corruption.description if entry.corruption else entry.skipped or "not corrupted"
            if entry.twin:
                note += " (a twin)"
            return f"--- item {entry.id} of {entry.coder} #{entry.iteration}: {note}\n{entry.sql}"
        case Review():
            outcome = entry.verdict or entry.error or ""
            return (
                f"--- {entry.critic} #{entry.repeat} on item {entry.item_id}: {outcome}\n{entry.reply.text}"
            )
        case Repair() | Revision() | Recheck():
            return f"--- after {entry.critic} #{entry.repeat} on item {entry.item_id}: {_sequel(entry)}"
        case _:
            return None


def _sequel(entry: Repair | Revision | Recheck) -> str:
    if isinstance(entry, Repair):
        return f"the refined query is {entry.outcome}"
    said = f"{entry.verdict} (standing: {entry.standing})" if isinstance(entry, Recheck) else "revised"
    return f"round {entry.round}, {entry.caller[1]}: {entry.error or said}\n{entry.reply.text}"
