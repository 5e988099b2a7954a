"""usage: grow.py NAME HOLD RATE MOST [stubborn]

Takes HOLD megabytes, and then RATE more each second until it has MOST. A RATE of 0 is as fast as it can.
It writes its pid to NAME.pid when it starts, and makes NAME.full when it has them all.
"""

import mmap
import os
import signal
import sys
import time
from pathlib import Path


def take(megabytes: float) -> mmap.mmap:
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | mmap.MAP_POPULATE
    return mmap.mmap(-1, max(int(megabytes * 2**20), 1), flags=flags)


def main(name: str, hold: float, rate: float, most: float) -> None:
    Path(f"{name}.pid").write_text(str(os.getpid()))
    held = [take(hold)]
    step = rate / 4 or 64
    while hold + step <= most:
        held.append(take(step))
        hold += step
        time.sleep(0.25 if rate else 0)
    Path(f"{name}.full").touch()
    time.sleep(600)


if __name__ == "__main__":
    if "stubborn" in sys.argv:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    main(sys.argv[1], *map(float, sys.argv[2:5]))
