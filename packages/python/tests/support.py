"""What several test files share."""

import shutil
import subprocess
import time
from pathlib import Path

from conftest import LOOPBACK_ONLY

BROKER_FLAG = f"--browser-arg={LOOPBACK_ONLY}"


def make_project(pytester, tests):
    for name in ("conftest.py", "support.py"):
        shutil.copy(Path(__file__).with_name(name), pytester.path)
    pytester.makepyfile(test_app=tests)


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def live_processes():
    """The parent and the command line of each process, by its id."""
    listing = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,stat=,args="], text=True, errors="replace")
    rows = (line.split(None, 3) for line in listing.split("\n") if line)
    return {int(pid): (int(parent), " ".join(args)) for pid, parent, state, *args in rows if not state.startswith("Z")}


def descendants(root):
    """The command line of each process below this one, by its id."""
    processes, found = live_processes(), {}
    while new := {pid: args for pid, (up, args) in processes.items() if up in {root, *found} and pid not in found}:
        found |= new
    return found
