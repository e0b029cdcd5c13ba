"""Turn public text-to-SQL data sets into suites."""
