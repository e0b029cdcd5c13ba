"""The prompt that a recorded critic saw, and the part of its reply that is worth learning."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from critique.critics.styles.critic import options_of
from critique.critics.styles.options import StyleOptions
from critique.critics.styles.registry import STYLES, make_style
from critique.critics.styles.replies import InvalidReplyError, the_object
from critique.critics.styles.rubric import Rubric
from critique.critics.styles.subject import TEXT, Medium, Subject
from critique.providers.protocol import Prompt
from critique.records import Assessment, Participant

Prompter = Callable[[Subject, Assessment | None], Prompt]


def prompter(critic: Participant, medium: Medium) -> Prompter | None:
    """From the template in the journal, since today's may be worded otherwise. A plug-in has none."""
    if not critic.prompt or not {"system", "user"} <= critic.prompt.keys():
        return None
    template = Prompt(critic.prompt["system"], critic.prompt["user"])
    if critic.style != "rubric":
        return partial(plain_prompt, template)
    style = Rubric(options_of(critic), medium)
    style.template = template
    return lambda subject, assessment: style.prompt(subject, (assessment and assessment.rubric) or ())


def plain_prompt(template: Prompt, subject: Subject, _: Assessment | None) -> Prompt:
    return template.filled(**subject.values)


def completion(style: str, reply: str) -> str:
    """Where the prompt asks for JSON and nothing else, without the fence, apology or thoughts around it."""
    reply = reply.strip()
    if (fields := _fields_of(style)) and not (reply.startswith("{") and reply.endswith("}")):
        with suppress(InvalidReplyError):
            return the_object(reply, fields).text
    return reply


@cache
def _fields_of(style: str) -> tuple[str, ...]:
    shape = make_style(StyleOptions(style=style), TEXT).template.shape if style in STYLES else None
    return tuple(shape["properties"]) if shape else ()
