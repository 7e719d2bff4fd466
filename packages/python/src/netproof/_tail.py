"""A window's tail: what the app sends after its end, until someone acts on a page again."""

import json
import uuid
from contextlib import suppress

from ._broker import Broker
from ._errors import NetproofError, ProofError
from ._types import Summary, Verdict, WindowOptions
from ._window import Window

__tracebackhide__ = True

# The most that netproof allows, for a window that may last until the test ends.
_WIDEST = {"max_requests": 10_000, "max_duration_ms": 3_600_000}


class Tail:
    """A longer window with the same options, which runs beside the test's own."""

    def __init__(self, broker: Broker, window: Window, options: WindowOptions) -> None:
        self._broker = broker
        self._window = window
        self._id = f"tail-{uuid.uuid4()}"
        self._whole: Summary | None = None
        self.has_begun = False
        self._is_discarded = False
        broker._start(self._id, {**options, **_WIDEST}, window)

    def begin(self) -> None:
        """Call it when the test's window has ended."""
        self.has_begun = True
        # The window of a fixture can outlast the pages, whose closing has ended the tail.
        if self._whole is None:
            self._broker._control("capture-until-act", {"id": self._id})

    def is_needed(self) -> bool:
        """Whether a check depends on what it holds."""
        return bool(self._window._passed_absences)

    def is_awaited(self) -> bool:
        """The checks of a fixture's window that is still open come only when the pages have closed."""
        return self._whole is None and not self._is_discarded and (self.is_needed() or not self.has_begun)

    def end(self, tabs: list[str] | None) -> Summary:
        """The visit of `tabs` is finished first, unless someone has acted. With None it is all of the browser's."""
        if self._whole is None:
            self._whole = self._broker._control("capture-finish", {"id": self._id, "tabs": tabs})
        return self._whole

    def discard(self) -> None:
        self._is_discarded = True
        # A broker that has gone has failed the test already.
        with suppress(NetproofError):
            self.end([])

    def judge_again(self) -> None:
        """Raises `ProofError` if an absence that passed on the window does not hold with the tail."""
        if not self.is_needed():
            return
        whole = Window(self._window.id, self._window._binary, self._window._folder)
        whole._summary = json.dumps({**self.end([]), "id": whole.id})
        for checks in self._window._passed_absences:
            try:
                whole.assert_passes(**checks)
            except ProofError as error:
                problem = (
                    f"the checks passed on the window, but not with what the app sent next{self._when(error.verdict)}"
                )
                message = f"{problem}. If that is meant, record with tail=False\n{error}"
                raise ProofError(message, error.verdict, error.report) from None

    def _when(self, verdict: Verdict) -> str:
        ended = self._window.summary["endedAtEpochMs"] - self.end([])["startedAtEpochMs"]
        deciding = [it for check in verdict["checks"] if check["outcome"] == "failed" for it in check["requests"]]
        delays = [ms for it in deciding if (ms := (it.get("dueMs") or it["elapsedMs"]) - ended) >= 0]
        return f", about {min(delays) / 1000:.1f} s after its end" if delays else ""
