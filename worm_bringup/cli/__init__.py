"""The `worm` command. Modules here import the maths inside functions, to keep `--help` quick."""
