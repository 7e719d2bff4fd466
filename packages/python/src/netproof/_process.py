"""The process of `netproof broker`, which never outlives this one."""

import os
import re
import selectors
import subprocess
import tempfile
from collections.abc import Sequence

from ._binary import cannot_run, describe_exit
from ._errors import BrokerError

__tracebackhide__ = True

_START_TIMEOUT_S = 300
_EXIT_TIMEOUT_S = 30
_KEPT_STDERR_BYTES = 4096


class BrokerProcess:
    def __init__(self, binary: str, args: Sequence[str]) -> None:
        self.binary = binary
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._ending: str | None = None
        try:
            self._child = subprocess.Popen(
                # Only this process holds the other end of its input, so that closes even after a SIGKILL.
                [binary, "broker", "--until-stdin-closes", *args],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                # Ctrl-C must not reach it before the open windows have been ended and saved.
                start_new_session=True,
            )
        except OSError as error:
            self._stderr.close()
            raise cannot_run(binary, error) from None

    def wait_for_socket(self) -> str:
        """The path at which the broker listens, once it does."""
        assert self._child.stdout
        with selectors.DefaultSelector() as selector:
            selector.register(self._child.stdout, selectors.EVENT_READ)
            if not selector.select(_START_TIMEOUT_S):
                raise BrokerError("timeout", f"{self.binary} did not start in {_START_TIMEOUT_S} s. Run it by hand")
        line = os.fsdecode(self._child.stdout.readline(8192))
        if listening := re.fullmatch(r"listening on (.+?)( cdpUrl=\S+)?\n", line):
            return os.path.abspath(listening[1])  # noqa: PTH100
        raise BrokerError("stopped", self.explain_loss())

    def explain_loss(self) -> str:
        """Says how a broker that no longer answers has ended."""
        return self._ending or self._reap()

    def stop(self) -> None:
        """Returns when the broker, and a browser that it launched, are gone."""
        if self._ending is None:
            self._child.terminate()
            self._reap()
            self._ending = "the broker was closed"

    def _reap(self) -> str:
        try:
            code = self._child.wait(_EXIT_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self._child.kill()
            code = self._child.wait()
        # Leaving the block closes the pipes.
        with self._child, self._stderr as stderr:
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _KEPT_STDERR_BYTES))
            self._ending = describe_exit(self.binary, code, stderr.read().decode(errors="replace"))
        return self._ending
