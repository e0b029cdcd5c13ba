"""The figures for each case, as the paper's tables have them."""

from critique.analysis.grouping import grouped
from critique.analysis.reviews import Reviews
from critique.analysis.summary import CaseCoder, CaseCritic, CasePair
from critique.records import Run


def case_pairs(run: Run, reviews: Reviews) -> list[CasePair]:
    mutants = grouped(((item.testcase, item.coder), item) for item in run.items if item.seeded)
    keys = [(case.name, coder.name) for case in run.header.cases for coder in run.header.coders]
    return [
        CasePair(testcase=case, coder=coder, critic=critic, catch=ballots.rejection(critic))
        for (case, coder), ballots in ((key, reviews.on(mutants[key])) for key in keys if key in mutants)
        for critic in reviews.critics
    ]


def case_coders(run: Run, rows: list[CaseCoder]) -> list[CaseCoder]:
    """In the order of the cases, like the other tables."""
    by_case = grouped((row.testcase, row) for row in rows)
    return [row for case in run.header.cases for row in by_case[case.name]]


def case_critics(run: Run, reviews: Reviews) -> list[CaseCritic]:
    correct = reviews.on_each((item.testcase, item) for item in run.items if item.label == "correct")
    return [
        CaseCritic(testcase=case.name, critic=critic, false_positive=correct[case.name].rejection(critic))
        for case in run.header.cases
        if case.name in correct
        for critic in reviews.critics
    ]
