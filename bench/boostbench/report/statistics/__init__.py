"""Who leads, who is level with the leader, and how sure a score is. docs/report.md explains it."""
