"""The work of a run: queries, reviews, repairs and revisions, each started when it can be."""
