"""Reading SQL without running it: trees, their place in the text, and what their names refer to."""
