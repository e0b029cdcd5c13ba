"""How a judge fared against its limits."""

from critique.calibration.gate import Check, Gate
from critique.report.calibration.cells import UNDEFINED
from critique.report.document import Section, Sentence, Title
from critique.report.gate import HEADLINES


def gate_section(gate: Gate) -> Section:
    yield Title(HEADLINES[gate.outcome], "a limit applies to the figure itself, not to its interval")
    yield from (Sentence(obstacle, "bad") for obstacle in gate.obstacles)
    for check in gate.checks:
        yield Sentence(check_line(check), "good" if check.outcome == "passed" else "bad")


def check_line(check: Check) -> str:
    is_share = not check.measure.startswith("Spearman")
    value = UNDEFINED if check.value is None else format(check.value, ".2%" if is_share else "z.4f")
    limit = f"{check.threshold * 100:g}%" if is_share else f"{check.threshold:g}"
    whose = " on ".join(filter(None, (check.judge, check.dimension)))
    return f"{check.outcome.capitalize()}: {whose}: {check.measure} is {value}, and must be at least {limit}."
