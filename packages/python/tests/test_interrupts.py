"""An interrupted test run leaves nothing behind."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import descendants, live_processes, make_project, wait_until


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGINT), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL)],
    ids=["Ctrl-C", "SIGINT", "SIGKILL", "SIGKILL to the group"],
)
def test_no_browser_or_profile_is_left(pytester, send, number):
    make_project(
        pytester,
        """
        import pathlib, signal, time

        # A shell starts its background jobs with SIGINT ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def test_waits(page, netproof, shop):
            with netproof.record():
                page.goto(shop.url)
                pathlib.Path("recording").touch()
                time.sleep(600)
        """,
    )
    with subprocess.Popen([sys.executable, "-m", "pytest"], start_new_session=True) as run:
        try:
            wait_until(lambda: Path("recording").exists() or run.poll() is not None)
            started = descendants(run.pid)
            (profile,) = set(re.findall(r"--user-data-dir=(\S+)", " ".join(started.values())))
            assert Path(profile).exists()
            send(run.pid, number)
            run.wait(120)
        finally:
            run.kill()

    wait_until(lambda: not started.keys() & live_processes().keys())
    assert not Path(profile).exists()
