"""Counts words in a pool of two processes. Usage: python pool.py LINES."""

import collections
import multiprocessing
import sys

_TASKS = 8


def _count(lines: range) -> collections.Counter[str]:
    text = (f"the {line % 97} quick {line % 89} foxes jumped" for line in lines)
    return collections.Counter(word.upper() for line in text for word in line.split())


if __name__ == "__main__":
    tasks = [range(first, int(sys.argv[1]), _TASKS) for first in range(_TASKS)]
    with multiprocessing.Pool(2) as pool:
        print(sum(pool.map(_count, tasks), collections.Counter[str]()).most_common(1))
