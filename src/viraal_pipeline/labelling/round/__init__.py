"""One round: take labels in, train, and choose the next texts."""
