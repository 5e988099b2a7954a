"""usage: reaction.py

Waits until less than a tenth of memory and swap is available. It then prints how long it took
until a fifth was available again, and the least that was left meanwhile.
"""

import time
from pathlib import Path


def read() -> tuple[int, int]:
    """Returns what is available and the total, in megabytes."""
    lines = Path("/proc/meminfo").read_text().splitlines()
    size = {line.split(":")[0]: int(line.split()[1]) >> 10 for line in lines}
    return size["MemAvailable"] + size["SwapFree"], size["MemTotal"] + size["SwapTotal"]


def main() -> None:
    least, total = read()
    while least >= total / 10:
        time.sleep(0.02)
        least, _ = read()
    began = time.monotonic()
    while (left := read()[0]) < total / 5:
        least = min(least, left)
        time.sleep(0.02)
    print(f"memory was back after {time.monotonic() - began:.1f} s; the least left was {least} MB")


if __name__ == "__main__":
    main()
