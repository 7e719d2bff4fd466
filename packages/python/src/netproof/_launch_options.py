"""Playwright's launch options, as flags of `netproof broker`."""

import os
import shutil
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._errors import NetproofError

__tracebackhide__ = True

_APPLIED = {"args", "channel", "chromium_sandbox", "executable_path", "headless", "slow_mo"}
# The name of each channel's command on Linux, and of its application on macOS.
_CHANNELS = {
    "chrome": ("google-chrome-stable", "Google Chrome"),
    "chrome-beta": ("google-chrome-beta", "Google Chrome Beta"),
    "chrome-dev": ("google-chrome-unstable", "Google Chrome Dev"),
    "chrome-canary": ("google-chrome-canary", "Google Chrome Canary"),
    "msedge": ("microsoft-edge-stable", "Microsoft Edge"),
    "msedge-beta": ("microsoft-edge-beta", "Microsoft Edge Beta"),
    "msedge-dev": ("microsoft-edge-dev", "Microsoft Edge Dev"),
}


def broker_flags(options: Mapping[str, Any], own_chromium: str) -> list[str]:
    """`own_chromium` is where Playwright keeps its Chromium, which it may not have downloaded."""
    given = {name: value for name, value in options.items() if value is not None}
    if "proxy" in given:
        raise NetproofError("netproof cannot launch a browser with `proxy`. Move it to browser_context_args")
    if unused := sorted(given.keys() - _APPLIED):
        warnings.warn(f"netproof launches its browser without these options: {', '.join(unused)}", stacklevel=1)
    # Playwright passes both too. With the cache, `go_back` waits for a load that never comes.
    args = ["--disable-back-forward-cache", *([] if given.get("chromium_sandbox") else ["--no-sandbox"])]
    flags = ["--launch", *(f"--browser-arg={arg}" for arg in [*args, *given.get("args", [])])]
    if program := given.get("executable_path") or _program_of(given.get("channel", "chromium"), own_chromium):
        flags.append(f"--browser={program}")
    if not given.get("headless", True):
        flags.append("--headed")
    return flags


def _program_of(channel: str, own_chromium: str) -> str | None:
    """None leaves the choice to netproof."""
    if channel == "chromium":
        return own_chromium if Path(own_chromium).is_file() and not os.environ.get("NETPROOF_BROWSER") else None
    if channel in _CHANNELS:
        command, application = _CHANNELS[channel]
        if found := shutil.which(command) or shutil.which(
            f"/Applications/{application}.app/Contents/MacOS/{application}"
        ):
            return found
    raise NetproofError(f"the browser of the channel {channel!r} was not found. Install it, or give executable_path")
