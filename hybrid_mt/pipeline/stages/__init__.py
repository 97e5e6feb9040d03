"""The graph: functions from a workspace to its stages."""
