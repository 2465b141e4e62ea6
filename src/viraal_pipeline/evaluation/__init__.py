"""Scores, summaries and figures."""
