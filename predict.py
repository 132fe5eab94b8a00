#!/usr/bin/env python3
"""The same as `stylebreak predict`."""

import sys

from stylebreak.cli import main

if __name__ == "__main__":
    sys.exit(main(["predict", *sys.argv[1:]]))
