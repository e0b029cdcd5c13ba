"""The `scores` style, after FeedSum (arXiv 2410.13116): several dimensions, and their mean."""

from typing import Annotated

from pydantic import BeforeValidator

from critique.critics.styles.options import StyleOptions, terms
from critique.critics.styles.presets import DIMENSIONS
from critique.critics.styles.replies import (
    InvalidReplyError,
    MaybeWords,
    Number,
    ReplyForm,
    read_reply,
    spelt_as,
)
from critique.critics.styles.shapes import PARAGRAPH, record, whole_number
from critique.critics.styles.style import Judgement, OneCall, asking_for, defined, total
from critique.critics.styles.subject import SQL, Medium, Subject
from critique.records import SCALES, Assessment

_DEFAULT_THRESHOLDS = {"1-5": 4.0, "percent": 80.0}


def _without_percent_sign(score: object) -> object:
    return score.strip().removesuffix("%") if isinstance(score, str) else score


class _Reply(ReplyForm):
    reason: MaybeWords = ""
    scores: dict[str, Annotated[Number, BeforeValidator(_without_percent_sign)]]


class Scores(OneCall):
    def __init__(self, options: StyleOptions, medium: Medium) -> None:
        default = "sql" if medium is SQL else "summarisation"
        asked = default if options.dimensions is None else options.dimensions
        self._dimensions = terms(asked, DIMENSIONS, "dimensions")
        scale = options.scale or "1-5"
        self._low, self._high = SCALES[scale]
        self._threshold = options.least_score(_DEFAULT_THRESHOLDS[scale], self._low, self._high)
        self.options = options.model_copy(
            update={"dimensions": self._dimensions, "scale": scale, "threshold": self._threshold}
        )
        scores = record(dict.fromkeys(self._dimensions, whole_number(self._low, self._high)))
        self.template = asking_for(
            record({"reason": PARAGRAPH, "scores": scores}),
            medium,
            f"Score the {medium.work} on each of these dimensions, with a whole number from {self._low} "
            f"(not at all) to {self._high} (entirely):\n{defined(self._dimensions)}\n"
            "First give your reason, in at most 150 words.",
        )

    def read(self, subject: Subject, text: str) -> Judgement:
        reply = read_reply(text, _Reply)
        given = {spelt_as(name, self._dimensions): score for name, score in reply.scores.items()}
        for name in self._dimensions:
            # In percent, 0.8 may have been meant as 80.
            if name not in given or not self._low <= given[name] <= self._high or 0 < given[name] < 1:
                raise InvalidReplyError(f"{name} needs a whole number from {self._low} to {self._high}")
        scores = {name: given[name] for name in self._dimensions}
        score = float(total(scores.values()) / len(scores))
        found = Assessment(score=score, scores=scores, scale=self.options.scale)
        return Judgement(score >= self._threshold, reply.reason.strip() or None, found)
