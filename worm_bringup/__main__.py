"""`python -m worm_bringup` is the `worm` command."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Python puts the working folder first, where a stranger's numpy.py would be imported.
    if Path(sys.path[0]) == Path.cwd() != Path(__file__).parents[1]:
        del sys.path[0]
    from worm_bringup.cli.main import main

    main()
