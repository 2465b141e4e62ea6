"""Recipes, and the loop of training and querying on one pool."""
