"""What a round has to say."""
