"""A client for `netproof broker`."""

import itertools
import json
import os
import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, Unpack

from ._binary import find_binary
from ._checks import ProofOptions, to_json
from ._errors import BrokerError, InvalidChecksError, NetproofError
from ._process import BrokerProcess
from ._types import Checks, WindowOptions
from ._window import Window

# pytest prints the arguments of each frame that it shows, and these hold canaries.
__tracebackhide__ = True

# The longest wait that the broker allows. Unless it hangs, it replies within that.
_REPLY_TIMEOUT_S = 60
_HANG_TIMEOUT_S = _REPLY_TIMEOUT_S + 15


class Broker:
    """A running broker, from `start_broker`. Use it in a `with` block, or close it."""

    cdp_url: str | None
    """Where to connect to the browser. A mobile device has none."""
    extension_id: str | None
    """That of the extension which was loaded or named."""

    def __init__(self, process: BrokerProcess) -> None:
        self._process = process
        self._socket_path = process.wait_for_socket()
        self._window_numbers = itertools.count(1)
        described = self._control("describe", {})
        self.cdp_url, self.extension_id = described["cdpUrl"], described["extensionId"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the broker, and a browser that it launched. Open windows are lost."""
        self._process.stop()

    @contextmanager
    def record(
        self,
        id: str | None = None,
        *,
        output_dir: str | os.PathLike[str] | None = None,
        **options: Unpack[WindowOptions],
    ) -> Iterator[Window]:
        """Records what is sent during a `with` block. `output_dir` gets the summary, even if the block raises."""
        if id is None:
            id = f"window-{next(self._window_numbers)}"
        window = Window(id, self._process.binary, None if output_dir is None else Path(output_dir).absolute())
        self._start(id, options, window)
        try:
            yield window
        except BaseException as error:
            try:
                if window._summary is None:
                    window._save(self._control("capture-end", {"id": id}))
            except (NetproofError, OSError) as other:
                # The block's error is the one to report, though this may be its cause.
                error.add_note(f"netproof: {other}")
            raise
        if window._summary is None:
            window._summary = window._save(self._control("capture-end", {"id": id}))

    @contextmanager
    def prove(
        self,
        id: str | None = None,
        *,
        output_dir: str | os.PathLike[str] | None = None,
        **options: Unpack[ProofOptions],
    ) -> Iterator[Window]:
        """Records a `with` block, finishes the visit, and raises `ProofError` unless the checks pass.

        With no check, the claim is that nothing which was typed went to a third party. Finishing closes every page,
        unless the block ends with a `finish` of its own.
        """
        window_options, checks = self._plan_proof(options)
        with self.record(id, output_dir=output_dir, **window_options) as window:
            yield window
            if window._summary is None:
                self.finish(window)
        window._prove(checks)

    def finish(self, window: Window, tabs: Sequence[str] | None = None) -> None:
        """Ends a window from inside its `with` block, after the pages have sent what they had queued.

        Their time is run forward, and they are left and closed. `tabs` are CDP target ids, and without them it is
        every page.
        """
        window._summary = window._save(self._control("capture-finish", {"id": window.id, "tabs": tabs}))

    def restart_worker(self) -> None:
        """Stops the extension's service worker, as Chromium does when one is idle, and waits until it runs again."""
        self._control("restart-worker", {})

    def _start(self, id: str, options: Mapping[str, object], window: Window) -> None:
        """Starts `window` or its tail. Either gets the canaries that `window` is given."""
        self._control("capture-start", {**options, "id": id})
        window._canary_takers.append(lambda canaries: self._control("capture-give", {"id": id, "canaries": canaries}))

    def _plan_proof(self, options: ProofOptions) -> tuple[WindowOptions, Checks]:
        params: dict[str, object] = {**options, "frontEnd": "python"}
        if baseline := options.get("baseline"):
            params["baseline"] = os.fspath(baseline)
        try:
            plan = self._control("plan-proof", params)
        except BrokerError as error:
            if error.code == "invalid_request":
                raise InvalidChecksError(str(error)) from None
            raise
        return plan["window"], plan["checks"]

    def _control(self, action: str, params: Mapping[str, object]) -> Any:
        request = {"id": 1, "type": "control", "action": action, "params": params, "timeoutMs": _REPLY_TIMEOUT_S * 1000}
        try:
            line = self._exchange(to_json(request))
        except TimeoutError:
            raise BrokerError("timeout", f"the broker hangs: it did not answer {action}. Start a new one") from None
        except OSError:
            line = b""
        if not line.endswith(b"\n"):
            raise BrokerError("stopped", f"the broker's open windows are lost: {self._process.explain_loss()}")
        reply = json.loads(line)
        if "code" in reply:
            raise BrokerError(reply["code"], reply["error"])
        return reply["result"]

    def _exchange(self, request: str) -> bytes:
        # A window belongs to no connection. With one for each request, no thread or interrupt can mix up replies.
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_HANG_TIMEOUT_S)
            connection.connect(self._socket_path)
            # The broker refuses a line that is too long and hangs up before it has all been sent.
            with suppress(BrokenPipeError):
                connection.sendall(f"{request}\n".encode())
            with connection.makefile("rb") as replies:
                return replies.readline()


def start_broker(*args: str) -> Broker:
    """Runs `netproof broker` with these flags. With none it launches a headless Chromium."""
    process = BrokerProcess(find_binary(), args)
    try:
        return Broker(process)
    except BaseException:
        process.stop()
        raise
