"""The checks that a window can be given."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

__tracebackhide__ = True

# `Sequence[str]` would let a single string through the type checker.
Strings = list[str] | tuple[str, ...]


class Checks(TypedDict, total=False):
    """The checks of `netproof assert`. The status `complete` is always required."""

    required_min_requests: int
    required_max_requests: int
    required_types: Strings
    forbidden_types: Strings
    allowed_hosts: Strings
    forbidden_hosts: Strings
    forbidden_statuses: Sequence[int | str]
    max_per_type: int | Mapping[str, int]
    max_per_path: int | Mapping[str, int]
    forbidden_requests: Strings
    required_requests: Strings
    counts: Mapping[str, int | str]
    required_order: Strings
    ignore: Strings
    baseline: str | os.PathLike[str]


def checks_file(checks: Checks) -> str:
    """The text for `netproof assert --checks`. It refuses what would pass without checking anything."""
    for name, value in checks.items():
        if name not in Checks.__annotations__:
            raise TypeError(f"{name} is not a check. Use one of {', '.join(Checks.__annotations__)}")
        is_empty = isinstance(value, Sequence | Mapping) and not value
        # An empty `allowed_hosts` allows no host.
        if value is None or (is_empty and name not in ("allowed_hosts", "ignore")):
            raise ValueError(f"{name} is empty, so it would check nothing")
    if not checks.keys() - {"ignore"}:
        raise ValueError('give a check, such as forbidden_types=["order"]')
    fields = {**checks, "required_status": "complete"}
    if "baseline" in checks:
        fields["baseline"] = str(Path(checks["baseline"]).absolute())
    return to_json(fields)


def to_json(value: object) -> str:
    """Like `json.dumps`, for any kind of mapping. Its error never quotes a value, which may be a canary."""

    def convert(other: object) -> object:
        if isinstance(other, Mapping):
            return dict(other)
        raise TypeError(f"netproof takes lists, dicts, strings and numbers, not a {type(other).__name__}")

    try:
        return json.dumps(value, default=convert)
    except TypeError as error:
        # pytest would print the arguments of the encoder's frames.
        raise error.with_traceback(None) from None
