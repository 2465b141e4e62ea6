"""Encoders, the two networks, and saved models."""
