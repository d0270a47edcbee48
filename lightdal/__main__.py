"""`python -m lightdal`."""

import sys

from lightdal.cli import main

if __name__ == "__main__":
    sys.exit(main())
