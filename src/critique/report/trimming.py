"""Take away the spaces with which rich pads the ends of lines."""

from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, ConsoleRenderable, RenderHook, RenderResult
from rich.segment import Segment


@dataclass(frozen=True)
class _Trimmed:
    whole: ConsoleRenderable

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        spaces: list[Segment] = []
        for segment in console.render(self.whole, options):
            if segment.control:
                yield segment
                continue
            for piece in segment.text.splitlines(keepends=True):
                words = piece.rstrip(" \n")
                if words:
                    yield from (*spaces, Segment(words, segment.style))
                if words or piece.endswith("\n"):
                    spaces.clear()
                if piece.endswith("\n"):
                    yield Segment.line()
                elif words != piece:
                    spaces.append(Segment(piece[len(words) :], segment.style))


class Trimming(RenderHook):
    def process_renderables(self, renderables: list[ConsoleRenderable]) -> list[ConsoleRenderable]:
        return list(map(_Trimmed, renderables))
