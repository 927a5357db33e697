"""The worm's subcommands."""
