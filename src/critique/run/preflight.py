"""Find a broken case before a call is paid for."""

from collections.abc import Iterable

from critique.cases import Suite
from critique.errors import InputError, LimitError, QueryError
from critique.oracle.checks import require_runnable, require_usable
from critique.oracle.sandbox import Sandbox
from critique.records import Case


def check_cases(suite: Suite, cases: Iterable[Case], sandbox: Sandbox) -> None:
    checks = [(case, sandbox.submit(_check, case)) for case in cases]
    for case, check in checks:
        try:
            check.result()
        except (QueryError, LimitError) as error:
            raise InputError(f"{suite.path(case.name)}: field 'reference': {error}") from error


def _check(case: Case) -> None:
    require_usable(case.schema)
    require_runnable(case.schema, case.reference)
