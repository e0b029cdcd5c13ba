"""Hold a judge against people's grades, and draw the sample that they grade."""
