"""A window's summary, and the checks on it."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Unpack, cast

from ._binary import cannot_run, describe_exit
from ._checks import checks_file
from ._errors import InvalidChecksError, NetproofError, ProofError
from ._types import Checks, Summary, Verdict

__tracebackhide__ = True

_PASSED, _FAILED, _INVALID, _UNPROVEN = 0, 1, 2, 3


class Window:
    """What `record` and `prove` yield. It has a summary once the `with` block is over, unless that raised."""

    def __init__(self, id: str, binary: str, folder: Path | None) -> None:
        self.id = id
        self._binary = binary
        self._folder = folder
        # As text, so that no change to a summary that was handed out can reach a check.
        self._summary: str | None = None
        # Why the window proves nothing, if its caller knows what the broker cannot.
        self._refusal: str | None = None
        # One for the window, and one for its tail.
        self._canary_takers: list[Callable[[dict[str, str]], object]] = []
        # They are judged again with the window's tail.
        self._passed_absences: list[Checks] = []
        self._assert_flags = ["--front-end=python"]

    @property
    def summary(self) -> Summary:
        """The window's requests, and whether the list is whole."""
        return cast(Summary, json.loads(self._summary_text()))

    def give_canaries(self, **values: str) -> None:
        """Gives the values of the window's `canaries_later`, from inside its `with` block."""
        for take in self._canary_takers:
            take(values)

    def check(self, **checks: Unpack[Checks]) -> Verdict:
        """Gives the verdict, whatever it is. To fail a test, use `assert_passes`."""
        return cast(Verdict, json.loads(self._run_assert(checks, "--json")))

    def assert_passes(self, **checks: Unpack[Checks]) -> None:
        """Raises `ProofError` unless the summary is complete and passes every check. Unproven is no pass."""
        verdict = self.check(**checks)
        if verdict["outcome"] == "passed":
            # Only an absence has something that it does not cover.
            if any(check["notCovered"] for check in verdict["checks"]):
                self._passed_absences.append(json.loads(checks_file(checks)))
            return
        report = self._new_file(".html")
        raise ProofError(self._run_assert(checks, f"--html={report}").rstrip(), verdict, report)

    def _prove(self, checks: Checks) -> None:
        """Like `assert_passes`, with all that `netproof check` implies."""
        self._assert_flags.append("--proof")
        try:
            self.assert_passes(**checks)
        finally:
            self._assert_flags.pop()

    def _save(self, summary: Summary) -> str:
        if self._refusal:
            summary["status"] = "unavailable"
            summary["unavailableReasons"].append(self._refusal)
        text = json.dumps(summary, indent=2)
        if self._folder:
            self._new_file(".json").write_text(text)
        return text

    def _summary_text(self) -> str:
        if self._summary is None:
            raise NetproofError(f"the window {self.id!r} has a summary only after its `with` block has run to the end")
        return self._summary

    def _new_file(self, suffix: str) -> Path:
        """A private file that replaces no earlier evidence, even of a window with the same id."""
        folder = self._folder or Path(tempfile.mkdtemp(prefix="netproof-report-"))
        folder.mkdir(parents=True, exist_ok=True)
        path, number = folder / f"netproof-{self.id}{suffix}", 1
        while os.path.lexists(path):
            number += 1
            path = folder / f"netproof-{self.id}-{number}{suffix}"
        path.touch(mode=0o600, exist_ok=False)
        return path

    def _run_assert(self, checks: Checks, flag: str) -> str:
        with tempfile.TemporaryDirectory(prefix="netproof-checks-") as folder:
            Path(folder, "checks.json").write_text(checks_file(checks))
            Path(folder, "summary.json").write_text(self._summary_text())
            command = [self._binary, "assert", "summary.json", "--checks=checks.json", *self._assert_flags, flag]
            try:
                done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
            except OSError as error:
                raise cannot_run(self._binary, error) from None
        if done.returncode == _INVALID:
            raise InvalidChecksError(done.stderr.removeprefix("error: ").strip())
        if done.returncode not in (_PASSED, _FAILED, _UNPROVEN) or not done.stdout:
            raise NetproofError(describe_exit(self._binary, done.returncode, done.stderr))
        return done.stdout
