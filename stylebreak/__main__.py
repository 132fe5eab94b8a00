"""`python -m stylebreak`."""

import sys

from stylebreak.cli import main

sys.exit(main())
