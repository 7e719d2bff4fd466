"""What netproof takes and gives. `make python-types` writes this file from the JSON Schemas."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, NotRequired, TypedDict

# `Sequence[str]` would let a single string through the type checker.
Strings = list[str] | tuple[str, ...]


class WindowOptions(TypedDict, total=False):
    """What a window records."""

    url_includes: Strings
    url_excludes: Strings
    methods: Strings
    body_json_fields: Strings
    fields_are_implied: bool
    type_field: str
    type_fields: Strings
    protocols: Strings | str
    searched_types: Strings
    field_names: bool
    typed: bool
    origins: bool
    first_party_hosts: Strings
    canaries: Mapping[str, str]
    canaries_env: Mapping[str, str]
    canaries_later: Strings
    hidden_canaries: Strings
    max_requests: int
    max_duration_ms: int
    ignore_unload: bool
    fast_forward_ms: int
    tail: bool


class Checks(TypedDict, total=False):
    """What a summary must show."""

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
    baseline: str | PathLike[str]


Status = Literal[
    "complete",
    "partial",
    "unavailable",
]


SharedType = TypedDict(
    "SharedType",
    {
        "name": str,
        "from": int,
        "to": int,
    },
)


CanaryHit = TypedDict(
    "CanaryHit",
    {
        "name": str,
        "in": str,
        "as": str,
        "element": NotRequired[int | None],
        "path": NotRequired[str | None],
    },
)


class TypeElsewhere(TypedDict):
    name: str
    path: str


Unopened = TypedDict(
    "Unopened",
    {
        "in": str,
        "path": str,
        "bytes": int,
    },
)


GapReason = Literal[
    "target_lost",
    "target_unresponsive",
    "events_lost",
    "max_requests",
    "max_bytes",
    "max_duration",
    "body_uninspectable",
    "target_closed",
    "target_late",
    "document_unloaded",
    "unreported_request",
    "unknown",
]


class Socket(TypedDict):
    host: NotRequired[str | None]
    messagesSent: int


class StackFrame(TypedDict):
    script: int
    line: int
    column: int


class Script(TypedDict):
    url: str
    loadedBy: NotRequired[list[int]]
    isPage: NotRequired[bool]


CutShort = Literal[
    "time_limit",
    "shared_process",
    "tab_closed",
    "window_full",
    "no_restart",
    "endless_alarms",
    "unresponsive",
]


class UnmatchedGlob(TypedDict):
    filter: str
    substring: str


NotFollowed = Literal[
    "too_short",
    "word_of_the_app",
    "too_much",
    "unreadable",
]


class BlindInterval(TypedDict):
    fromMs: int
    toMs: int
    reason: str


class NodeEvent(TypedDict):
    action: str
    elapsedMs: int
    nodeId: str
    status: str


Outcome = Literal[
    "passed",
    "unproven",
    "failed",
]


class Explanation(TypedDict):
    types: NotRequired[list[str]]
    canaries: NotRequired[list[str]]
    sentBy: NotRequired[list[str]]
    page: NotRequired[str | None]


AdditionKind = Literal[
    "host",
    "endpoint",
    "type",
    "canary_flow",
    "count",
    "field",
]


class Unread(TypedDict):
    url: NotRequired[str | None]
    headers: NotRequired[str | None]
    body: NotRequired[str | None]
    unopened: NotRequired[Unopened | None]
    mayHoldSecret: NotRequired[bool]
    hasFileFromDisk: NotRequired[bool]


class Gap(TypedDict):
    reason: GapReason
    target: NotRequired[str | None]
    fromMs: int
    toMs: int


class Origin(TypedDict):
    page: NotRequired[str | None]
    stack: NotRequired[list[StackFrame]]
    isWhole: NotRequired[bool]


class TypedField(TypedDict):
    name: str
    notFollowed: NotRequired[NotFollowed | None]


class Witness(TypedDict):
    checked: int
    added: int
    blindIntervals: list[BlindInterval]


class Addition(TypedDict):
    kind: AdditionKind
    host: str
    description: str
    requestIndexes: list[int]
    messageIndexes: list[int]


class Record(TypedDict):
    elapsedMs: int
    host: str
    path: str
    method: str
    body: NotRequired[dict[str, Any] | None]
    batch: NotRequired[list[dict[str, Any]] | None]
    types: NotRequired[list[str] | None]
    elementTypes: NotRequired[list[list[str]] | None]
    sharedTypes: NotRequired[list[SharedType] | None]
    protocol: NotRequired[str | None]
    canaries: NotRequired[list[CanaryHit]]
    unread: NotRequired[Unread | None]
    unreadTypePaths: NotRequired[list[str]]
    typesElsewhere: NotRequired[list[TypeElsewhere]]
    fieldNames: NotRequired[dict[str, list[str]]]
    moreFieldNames: NotRequired[bool]
    carries: NotRequired[list[str]]
    thirdParty: NotRequired[bool | None]
    bytes: NotRequired[int | None]
    count: NotRequired[int | None]
    target: NotRequired[str | None]
    targetNumber: NotRequired[int | None]
    initiator: NotRequired[str | None]
    origin: NotRequired[int | None]
    resourceType: NotRequired[str | None]
    status: NotRequired[int | None]
    durationMs: NotRequired[int | None]
    error: NotRequired[str | None]
    sent: NotRequired[bool | None]
    servedBy: NotRequired[str | None]
    blocked: NotRequired[str | None]
    repeatOf: NotRequired[int | None]
    scheme: NotRequired[str | None]
    port: NotRequired[int | None]
    requestBytes: NotRequired[int | None]
    responseBytes: NotRequired[int | None]
    source: NotRequired[str | None]
    node: NotRequired[str | None]
    late: NotRequired[bool]
    dueMs: NotRequired[int | None]


class Scope(TypedDict):
    device: str
    browser: NotRequired[str | None]
    urlIncludes: list[str]
    urlExcludes: list[str]
    methods: list[str]
    typeField: str
    typeFields: NotRequired[list[str]]
    protocols: NotRequired[list[str]]
    searchedTypes: NotRequired[list[str]]
    fieldNames: NotRequired[bool]
    canaries: NotRequired[list[str]]
    typed: NotRequired[list[TypedField] | None]
    origins: NotRequired[bool]
    firstPartyHosts: NotRequired[list[str] | None]
    ignoreUnload: bool
    witnessed: bool
    beganAVisit: NotRequired[bool]
    fastForwardMs: NotRequired[int | None]
    cutShort: NotRequired[CutShort | None]
    notCovered: list[str]
    unmatchedGlobs: NotRequired[list[UnmatchedGlob]]


class Check(TypedDict):
    name: str
    pattern: NotRequired[str | None]
    outcome: Outcome
    message: str
    requests: list[Record]
    explanations: NotRequired[list[Explanation]]
    omittedRequests: int
    requestIndexes: NotRequired[list[int]]
    messageIndexes: NotRequired[list[int]]
    new: NotRequired[list[Addition]]
    gaps: list[Gap]
    notCovered: list[str]


class Summary(TypedDict):
    schemaVersion: int
    id: str
    status: Status
    startedAtEpochMs: int
    endedAtEpochMs: int
    maxDurationMs: int
    reconnects: int
    droppedRequests: int
    unavailableReasons: list[str]
    coverageGapReasons: list[str]
    uninspectableBodyRequests: int
    projectedBodyFields: list[str]
    totalRequests: int
    requestsByMethod: dict[str, int]
    requestsByHost: dict[str, int]
    requestsByType: dict[str, int]
    requests: list[Record]
    messages: NotRequired[list[Record]]
    droppedMessages: NotRequired[int | None]
    untypedBodyRequests: NotRequired[int | None]
    gaps: NotRequired[list[Gap]]
    sockets: NotRequired[list[Socket]]
    origins: NotRequired[list[Origin]]
    scripts: NotRequired[list[Script]]
    scope: NotRequired[Scope | None]
    witness: NotRequired[Witness | None]
    nodeEvents: NotRequired[list[NodeEvent] | None]
    droppedNodeEvents: NotRequired[int | None]


class Verdict(TypedDict):
    outcome: Outcome
    id: str
    status: Status
    durationMs: NotRequired[int]
    ignored: NotRequired[int | None]
    checks: list[Check]
    reasons: list[str]
    scope: NotRequired[Scope | None]
