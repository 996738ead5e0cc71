#!/usr/bin/env python3
"""Times make on the Makefile in FOLDER.

usage: peer_make.py FOLDER [SETTING]      with no setting, it searches for the best
"""

import os
import subprocess
import sys
import time


def seconds(folder: str, jobs: str) -> float:
    alone = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    start = time.perf_counter()
    subprocess.run(["make", "-s", "-r", "-C", folder, jobs], check=True, env=alone)
    return time.perf_counter() - start


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    settings = sys.argv[2:] or [f"-j{cores}", f"-j{2 * cores}", "-j"]
    best, setting = min((seconds(sys.argv[1], jobs), jobs) for jobs in settings)
    print(f"seconds={best} setting={setting}")


main()
