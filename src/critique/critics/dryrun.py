"""The `dryrun` baseline: run the query on the schema's sample rows."""

from critique.critics.baseline import BaselineCritic
from critique.oracle.checks import rows_on_sample
from critique.oracle.sandbox import Sandbox
from critique.records import Schema


def dryrun_critic(sandbox: Sandbox) -> BaselineCritic:
    return BaselineCritic("dryrun", dry_run, "the query runs on the sample rows", sandbox)


def dry_run(schema: Schema, sql: str) -> list[str]:
    """An empty result is a fault only where the schema has rows. An error is raised."""
    returned, available = rows_on_sample(schema, sql)
    return ["the query returns no rows on the sample data"] if available and not returned else []
