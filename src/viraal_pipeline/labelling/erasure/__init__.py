"""Erasing a text, and finding what still holds it."""
