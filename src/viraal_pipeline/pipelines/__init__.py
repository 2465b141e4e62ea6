"""Thin Kedro wiring. Nodes import torch only when they run."""
