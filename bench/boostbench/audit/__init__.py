"""Which of a data set's labels are wrong, and how many. docs/audit.md describes what it writes."""
