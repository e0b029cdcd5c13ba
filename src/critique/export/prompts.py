"""The prompt that a recorded critic saw."""

from collections.abc import Callable
from functools import partial

from critique.critics.styles.critic import options_of
from critique.critics.styles.rubric import Rubric
from critique.critics.styles.subject import Medium, Subject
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
