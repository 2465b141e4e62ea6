"""Kedro datasets. Every save is atomic, which versioned saves in Kedro are not."""
