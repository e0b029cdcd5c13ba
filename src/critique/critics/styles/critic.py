"""A model and a style make a critic."""

from critique.critics.protocol import Answer, Brief
from critique.critics.styles.options import StyleOptions
from critique.critics.styles.style import Style, answer
from critique.critics.styles.subject import Subject
from critique.providers.model import Ask, Model
from critique.records import Participant


class StyledCritic:
    def __init__(self, name: str, model: Model, style: Style) -> None:
        self.model = model
        self.style = style
        self.concurrency = model.concurrency
        self.calls = 1 + len(style.preparation)
        """For one review. Each can be followed by one corrective retry."""
        earlier = {name: template.user for name, template in style.preparation.items()}
        settings = style.options.model_dump(mode="json", exclude={"style"}, exclude_none=True)
        self.participant = Participant(
            name=name,
            model=model.name,
            style=style.options.style,
            prompt=style.template.as_dict() | earlier,
            settings=settings | (model.settings or {}) or None,
        )

    async def review(self, brief: Brief, ask: Ask) -> Answer:
        return await self.assess(Subject.of_query(brief), ask)

    async def assess(self, subject: Subject, ask: Ask) -> Answer:
        return await answer(self.style, subject, self.model, ask)


def options_of(critic: Participant) -> StyleOptions:
    """Those that make a recorded critic's style again, with no need of its rubric file."""
    settings = {
        name: value for name, value in (critic.settings or {}).items() if name in StyleOptions.model_fields
    }
    return StyleOptions.model_validate(settings | {"style": critic.style})
