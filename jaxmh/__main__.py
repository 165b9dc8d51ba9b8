"""``python -m jaxmh``."""

import sys

from jaxmh.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
