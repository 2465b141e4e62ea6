"""Simulated active learning: the table of trials, their cache, and where they run."""
