"""Counts the lines of its arguments that hold the word."""

import sys
from pathlib import Path

word = Path(__file__).with_name("word.txt").read_text().strip()
print(sum(word in line for path in sys.argv[1:] for line in Path(path).read_text().splitlines()))
