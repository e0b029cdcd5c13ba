"""The figures for each case, as the paper's tables have them."""

from critique.analysis.grouping import grouped
from critique.analysis.reviews import Reviews
from critique.analysis.summary import CaseCoder, CaseCritic, CasePair
from critique.records import Run


def case_pairs(run: Run, reviews: Reviews) -> list[CasePair]:
    mutants = grouped(((item.testcase, item.coder), item) for item in run.items if item.seeded)
    return [
        CasePair(
            testcase=case.name,
            coder=coder.name,
            critic=critic.name,
            catch=reviews.rejection(critic.name, items),
        )
        for case in run.header.cases
        for coder in run.header.coders
        if (items := mutants[case.name, coder.name])
        for critic in run.header.critics
    ]


def case_coders(run: Run, rows: list[CaseCoder]) -> list[CaseCoder]:
    """In the order of the cases, like the other tables."""
    by_case = grouped((row.testcase, row) for row in rows)
    return [row for case in run.header.cases for row in by_case[case.name]]


def case_critics(run: Run, reviews: Reviews) -> list[CaseCritic]:
    correct = grouped((item.testcase, item) for item in run.items if item.label == "correct")
    return [
        CaseCritic(
            testcase=case.name, critic=critic.name, false_positive=reviews.rejection(critic.name, items)
        )
        for case in run.header.cases
        if (items := correct[case.name])
        for critic in run.header.critics
    ]
