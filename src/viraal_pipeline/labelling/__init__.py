"""Rounds with people: the label store, batches, advice and Label Studio."""
