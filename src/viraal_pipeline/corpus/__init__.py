"""Utterances, words and tags, and the files that hold them."""
