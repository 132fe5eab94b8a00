#!/usr/bin/env python3
"""The same as `stylebreak train`."""

import sys

from stylebreak.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
