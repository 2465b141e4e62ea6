"""The label store, and what its answers add up to."""
