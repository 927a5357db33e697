"""What a user's files of settings hold: YAML, the records that check it, and named code."""
