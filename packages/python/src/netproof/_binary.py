"""Finds the netproof program, and explains how it ended."""

import os
import shutil
import signal
import sys
from importlib import metadata

from ._errors import NetproofError

__tracebackhide__ = True

VARIABLE = "NETPROOF_BINARY"
_REINSTALL = f"run `pip install --force-reinstall netproof`, or set {VARIABLE} to a netproof built for this machine"


def find_binary() -> str:
    """The program that NETPROOF_BINARY names, or else the one that was installed with this package."""
    if sys.platform not in ("linux", "darwin"):
        raise NetproofError(f"netproof runs on Linux and macOS, not on {sys.platform}. On Windows, use WSL")
    if named := os.environ.get(VARIABLE):
        if not (found := shutil.which(named)):
            raise NetproofError(f"{VARIABLE} is {named!r}, which is not a program. Correct it, or unset it")
        # A test may change the working directory while the broker runs.
        return os.path.abspath(found)  # noqa: PTH100
    # The scripts folder is not on PATH in a virtual environment that was never activated.
    installed = (file for package in metadata.distributions(name="netproof") for file in package.files or [])
    for file in installed:
        if file.name == "netproof" and (found := shutil.which(str(file.locate()))):
            return found
    raise NetproofError(f"the netproof program is missing from this installation: {_REINSTALL}")


def cannot_run(binary: str, error: OSError) -> NetproofError:
    return NetproofError(f"{binary} cannot run on this machine ({error.strerror}): {_REINSTALL}")


def describe_exit(binary: str, code: int, stderr: str) -> str:
    """Says why the program ended too early, and what to do unless it has said so itself."""
    said = stderr.strip()
    if code in (2, 3) and said.startswith("error"):
        return said.removeprefix("error: ")
    ending = f"was ended by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with {code}"
    return f"{binary} {ending}. Run the tests again. If it keeps happening, {_REINSTALL}\n{said}".strip()
