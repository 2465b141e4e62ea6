"""Kedro's configuration, session and hooks, and the workspace."""
