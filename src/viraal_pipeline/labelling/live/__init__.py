"""Labelling one text at a time, with a learner that follows: the plain calls behind the page."""
