"""The `verdict` style on text: one word and one sentence. On SQL it is `critics.verdict`."""

from critique.critics.reading import read_verdict
from critique.critics.styles.options import StyleOptions
from critique.critics.styles.replies import InvalidReplyError
from critique.critics.styles.style import Judgement, OneCall
from critique.critics.styles.subject import Medium, Subject


class BareVerdict(OneCall):
    def __init__(self, options: StyleOptions, medium: Medium) -> None:
        self.options = options
        self.template = medium.template(
            f"Does the {medium.work} do what the {medium.request} asks?\n"
            "On the first line write one word, SATISFACTORY or UNSATISFACTORY. "
            'On the second write "Reason:" and one sentence.'
        )

    def read(self, subject: Subject, text: str) -> Judgement:
        if not (found := read_verdict(text)):
            raise InvalidReplyError("it states no single verdict")
        return Judgement(found.verdict == "SATISFACTORY", found.reason)
