"""Write a run down: the journal and the output tree."""
