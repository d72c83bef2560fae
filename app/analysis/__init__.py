"""Pure readers of logs, reports, diffs, source code and commands."""
