"""A summary as a document. Each section yields its blocks, or none if it has nothing to say."""

from critique.analysis.summary import Summary
from critique.report.document import Block
from critique.report.sections import (
    advice,
    answer,
    cases,
    consistency,
    diversity,
    overview,
    provenance,
    recorded,
    standings,
    verdicts,
)

_SECTIONS = (
    overview.heading,
    answer.answer,
    consistency.disagreement,
    consistency.coder_inconsistency,
    consistency.critic_inconsistency,
    verdicts.proven_bugs,
    recorded.corruptions,
    recorded.different_sql,
    verdicts.twins,
    verdicts.natural_bugs,
    verdicts.false_positives,
    verdicts.own_queries,
    advice.localisation,
    advice.separation,
    advice.rubric_shift,
    advice.repairs,
    advice.revisions,
    cases.by_case,
    consistency.final_table,
    standings.ranking,
    standings.comparisons,
    standings.usage,
    diversity.diversity,
    overview.left_out,
    provenance.provenance,
)


def summary_document(summary: Summary) -> list[Block]:
    return [block for section in _SECTIONS for block in section(summary)]
