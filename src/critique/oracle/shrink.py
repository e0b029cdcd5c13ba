"""Cut a database down to the few rows that matter."""

from collections.abc import Callable

from critique.oracle.database import Database, without_orphans


def shrink(database: Database, still_holds: Callable[[Database], bool]) -> Database:
    """Drop ever smaller runs of each table's rows, children's first, wherever the property survives."""
    for table in reversed(list(database)):
        run = len(database[table])
        while run:
            start = 0
            while start < len(database[table]):
                rows = database[table]
                smaller = without_orphans(database | {table: rows[:start] + rows[start + run :]})
                if still_holds(smaller):
                    database = smaller
                else:
                    start += run
            run = 0 if run == 1 else min(run, len(database[table]) + 1) // 2
    return database
