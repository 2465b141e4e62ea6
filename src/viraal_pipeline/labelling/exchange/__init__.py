"""Sheets and Label Studio."""
