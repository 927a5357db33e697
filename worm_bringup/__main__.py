"""`python -m worm_bringup` is the `worm` command."""

from worm_bringup.cli.main import main

if __name__ == "__main__":
    main()
