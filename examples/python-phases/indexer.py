"""Indexes the words of a folder's files, prints the commonest, and reports its phases."""

import collections
import concurrent.futures
import sys
import time
import zlib
from pathlib import Path

from pairbench.phases import Phases


def count_words(texts: list[str]) -> collections.Counter[str]:
    """Returns how many times each word occurs."""
    counts: collections.Counter[str] = collections.Counter()
    for text in texts:
        counts.update(text.split())
    return counts


def main(folder: str, metrics: str) -> None:
    """Indexes `folder`, and writes the verdict line to the file `metrics`."""
    phases = Phases("read", "index", "report")

    def checksum(texts: list[str]) -> int:
        with phases.busy("checksum"):
            return zlib.crc32("".join(texts).encode())

    phases.mark("read")
    texts = [path.read_text() for path in sorted(Path(folder).rglob("*")) if path.is_file()]

    phases.mark("index")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        crc = pool.submit(checksum, texts)
        counts = count_words(texts)

    phases.mark("report")
    print(f"Indexed at {time.strftime('%H:%M:%S')}, checksum {crc.result():08x}")
    for word, count in counts.most_common(10):
        print(word, count)

    phases.finish()
    Path(metrics).write_text(phases.line({"files": len(texts), "words": counts.total()}) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
