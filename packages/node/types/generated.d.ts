// Made from the JSON Schemas of netproof by `npm run types`. Do not edit it.

/** The requests of one window, and whether the list is whole. */
export interface Summary {
  /** The version of this format. */
  schemaVersion: number;
  /** The window's id. */
  id: string;
  /** Whether the list is whole. */
  status: Status;
  /** When the window started, in milliseconds since 1970. */
  startedAtEpochMs: number;
  /** When the window ended, in milliseconds since 1970. */
  endedAtEpochMs: number;
  /** The window's duration cap. */
  maxDurationMs: number;
  /** How often a target was lost during the window. */
  reconnects: number;
  /** Matching requests that a cap refused. */
  droppedRequests: number;
  /** Why nothing was observed. */
  unavailableReasons: string[];
  /** For each kind of gap, what happened and what to do about it. */
  coverageGapReasons: string[];
  /** Requests whose wanted body fields could not be read or kept. */
  uninspectableBodyRequests: number;
  /** The body fields that the window asked for. */
  projectedBodyFields: string[];
  /** The number of records. */
  totalRequests: number;
  /** Records by HTTP method. */
  requestsByMethod: {
    [k: string]: number;
  };
  /** Records by host. */
  requestsByHost: {
    [k: string]: number;
  };
  /** Records by the value of the type field. Each element of a batch counts. */
  requestsByType: {
    [k: string]: number;
  };
  /** The records, oldest first. */
  requests: RequestRecord[];
  /** What was sent on WebSockets, with the method `WS`, oldest first. Only in a window that reads content. */
  messages?: RequestRecord[];
  /** Socket messages that a cap refused. */
  droppedMessages?: number | null;
  /** Requests that had a body but no type. Absent in the summaries of other hosts. */
  untypedBodyRequests?: number | null;
  /** The reasons why the list may not be whole, with their times. */
  gaps?: Gap[];
  /** The WebSockets that sent in the window. */
  sockets?: Socket[];
  /** The pages and stacks that the records' `origin` points to. Only in a window with `origins`. */
  origins?: Origin[];
  /** The scripts that those stacks point to. */
  scripts?: Script[];
  /** The exact claim. Absent in the summaries of other hosts. */
  scope?: Scope | null;
  /** The check against the browser's network log, if the witness was on. */
  witness?: Witness | null;
  /** The recipe nodes of a run, on the same time axis as the requests. Only in a run summary. */
  nodeEvents?: NodeEvent[] | null;
  /** Node events that did not fit. They are the last of the run, and the records of their nodes have no `node`. */
  droppedNodeEvents?: number | null;
}

/** Whether a summary's list of requests is whole. */
export type Status = "complete" | "partial" | "unavailable";

/** One attempt at an HTTP request, redacted. */
export interface RequestRecord {
  /** Milliseconds from the start of the window. */
  elapsedMs: number;
  /** The host, without its port. */
  host: string;
  /** The path, with secret-shaped segments replaced. */
  path: string;
  /** The HTTP method. */
  method: string;
  /** The wanted body fields that the request had. */
  body?: {
    [k: string]: unknown;
  } | null;
  /** In place of `body` when the body is a JSON array: the wanted fields of each element. */
  batch?:
    | {
        [k: string]: unknown;
      }[]
    | null;
  /** The types of all its elements, in order. Absent unless the window has `type_fields` or `protocols`. */
  types?: string[] | null;
  /** For a batch, the types inside each element. If there is a `batch` too, the two have the same elements. */
  elementTypes?: string[][] | null;
  /** For a batch, the types that stand outside its lists. They are in `types`, and not in `elementTypes`. */
  sharedTypes?: SharedType[] | null;
  /** The protocol whose shape it has. */
  protocol?: string | null;
  /** The window's canaries that it holds. */
  canaries?: CanaryHit[];
  /** The parts that the window wanted and could not read. */
  unread?: Unread | null;
  /** Paths at which it has the last key of a type path, and which the window did not read. */
  unreadTypePaths?: string[];
  /** The window's `searched_types` that it holds in a place that is no type path. */
  typesElsewhere?: TypeElsewhere[];
  /**
   * The names of its fields, by event, or under `(no event)`. One in the query begins with `?`, and `*` stands for an
   * element of a list or a key that may be data.
   */
  fieldNames?: {
    [k: string]: string[];
  };
  /** Whether a bound left names out of `fieldNames`. */
  moreFieldNames?: boolean;
  /** Which of `query` and `body` it had. Only in a window that reads content. */
  carries?: string[];
  /** Whether it went to another site than that of the top page, and to none of `first_party_hosts`. Absent if that is not known. */
  thirdParty?: boolean | null;
  /** The size of a socket message. */
  bytes?: number | null;
  /** How many equal socket messages in a row it stands for, if more than one. */
  count?: number | null;
  /** The kind of target that made the request. */
  target?: string | null;
  /** Which of the window's targets made it, counted from 1. It tells two tabs or two workers apart. */
  targetNumber?: number | null;
  /**
   * Whose code made the request: `extension`, `content_script` or `page`. On React Native it is `app`, or `metro` for
   * a call to the development server. Absent if that is not known.
   */
  initiator?: string | null;
  /** The page and the scripts that made it, as an index into the summary's `origins`. Absent if that is not known. */
  origin?: number | null;
  /** What the browser used the request for, such as `fetch` or `document`. */
  resourceType?: string | null;
  /** The HTTP status of the response. */
  status?: number | null;
  /** Absent if the request had not finished. */
  durationMs?: number | null;
  /** Why the request failed. */
  error?: string | null;
  /** Whether the request went to the network. Absent if that is not known. */
  sent?: boolean | null;
  /**
   * What answered a request that was not sent: `cache`, `service_worker`, `browser` for a redirect that the browser
   * made up, or `interception` for a driver's mock.
   */
  servedBy?: string | null;
  /** Why the browser refused to send the request, such as `csp`, `mixed_content` or `client`. */
  blocked?: string | null;
  /** The index of the record that this one repeats, as a redirect, a resend or a service worker passing a request on. */
  repeatOf?: number | null;
  /** `http`, `https`, `ws` or `wss`. */
  scheme?: string | null;
  /** The port, also if the URL left it out. */
  port?: number | null;
  /** The size of the request's body on the wire. */
  requestBytes?: number | null;
  /** The size of the response on the wire, with its headers. */
  responseBytes?: number | null;
  /** `witness`, if only the browser's network log had the request. */
  source?: string | null;
  /** The recipe node that was running. Only in a run summary. */
  node?: string | null;
  /** Whether it was made while the visit was being finished: by a timer that was run forward, or as its page was left. */
  late?: boolean;
  /** For a late record: about when it would have been made in real time, in milliseconds from the start of the window. */
  dueMs?: number | null;
}

/**
 * A type that belongs to several elements of a batch, and counts once, as `order` does in
 * `{"type":"order","items":[…]}`.
 */
export interface SharedType {
  /** The type. */
  name: string;
  /** The index of the first element that it belongs to. */
  from: number;
  /** The index of the first element after those. */
  to: number;
}

/** Where a message holds a canary, and in what form. */
export interface CanaryHit {
  /** The canary's name. */
  name: string;
  /** `host`, `path`, `query`, `header`, `cookie`, `referrer` or `body`. A socket message is all `body`. */
  in: string;
  /** `plain`, or the encodings from the inside out, such as `sha256` or `base64+percent`. */
  as: string;
  /** The index of the element of a batch. Absent if it is in no one element, and then it counts for each. */
  element?: number | null;
  /** The first field of the query or body that has it, such as `properties.email`. A key that looks like data is `*`. */
  path?: string | null;
}

/** Why parts of a message were not read, each in a few words such as `a streamed upload`. */
export interface Unread {
  /** Its URL, or the query in it. */
  url?: string | null;
  /** Its headers. */
  headers?: string | null;
  /** Its body, or the payload of a socket message. */
  body?: string | null;
  /** The largest piece of data that nobody could open, if that is why a part may hold a canary. */
  unopened?: Unopened | null;
  /** In an agent's capture: a part of it holds a secret, or may, and so was searched for no other value. */
  mayHoldSecret?: boolean;
  /** It is a form with a file that the visitor chose. That is no event of the app's, but it may hold any canary. */
  hasFileFromDisk?: boolean;
}

/** Data that is neither text nor an id, and in no format that netproof knows. */
export interface Unopened {
  /** `url`, `headers` or `body`. */
  in: string;
  /** Its path in that part. Empty if it is all of the part. */
  path: string;
  /** Its size. */
  bytes: number;
}

/** A value that may be a message's type, in a place where no type was read. */
export interface TypeElsewhere {
  /** The type that was searched for. */
  name: string;
  /** The first path that has it. Empty for a body with no fields. */
  path: string;
}

/** A reason why a summary may not be whole. */
export interface Gap {
  /** What kind of gap it is. */
  reason: GapReason;
  /** The kind of target concerned, unless it was the whole device or the window itself. */
  target?: string | null;
  /** When it opened, in milliseconds from the start of the window. */
  fromMs: number;
  /** When it ended, in milliseconds from the start of the window. */
  toMs: number;
}

/** The kinds of gap. */
export type GapReason =
  | "target_lost"
  | "target_unresponsive"
  | "events_lost"
  | "max_requests"
  | "max_bytes"
  | "max_duration"
  | "body_uninspectable"
  | "target_closed"
  | "target_late"
  | "document_unloaded"
  | "unreported_request"
  | "unknown";

/** A WebSocket that sent messages in the window. */
export interface Socket {
  /** Null if the socket opened before collection began. */
  host?: string | null;
  /** How many messages it sent. */
  messagesSent: number;
}

/** The page and the code that made one or more requests. */
export interface Origin {
  /** The redacted URL of the document. Absent for a worker, a mobile app and a navigation. */
  page?: string | null;
  /** The calls that were running, innermost first. Past 32 it has only the first call of each further script. */
  stack?: StackFrame[];
  /** Whether `stack` names every script that took part. The device does not say who asked for an image, for one. */
  isWhole?: boolean;
}

/** One call on a stack. */
export interface StackFrame {
  /** An index into the summary's `scripts`. */
  script: number;
  /** The line in that script as it was served, counted from 1. */
  line: number;
  /** The column, counted from 1. */
  column: number;
}

/** A script that was on a stack, or a page or style sheet that names something to load. */
export interface Script {
  /** Its redacted URL, which has no query. */
  url: string;
  /** The origins of the requests that loaded it, as indexes into the summary's `origins`. Absent if the window has none. */
  loadedBy?: number[];
  /** Whether it is the HTML of a page that the window saw load, with the scripts that are written in it. */
  isPage?: boolean;
}

/** What a summary makes its claim about. */
export interface Scope {
  /** `browser`, `extension`, `mobile` or `feed`. */
  device: string;
  /** The browser's product and version, such as `Chrome/156.0.8078.73`. */
  browser?: string | null;
  /** The window's `url_includes`, redacted. */
  urlIncludes: string[];
  /** The window's `url_excludes`, redacted. */
  urlExcludes: string[];
  /** The window's `methods`. */
  methods: string[];
  /** The body field that names a request's type. */
  typeField: string;
  /** Every path at which types were read, from `type_fields` and `protocols`. Absent if the window had neither. */
  typeFields?: string[];
  /** The protocols whose types were read. */
  protocols?: string[];
  /** The types that were also searched for as whole values, in every format. */
  searchedTypes?: string[];
  /** Whether the records to third parties and in known protocols have the names of their fields. */
  fieldNames?: boolean;
  /** The names of the canaries that the window was given. */
  canaries?: string[];
  /** The fields that were typed into. Absent if the window did not follow what is typed. */
  typed?: TypedField[] | null;
  /** Whether the window had `origins`. */
  origins?: boolean;
  /** The window's `first_party_hosts`. Absent in an older summary, whose `thirdParty` goes by the frame that sent a request. */
  firstPartyHosts?: string[] | null;
  /** Whether requests that a document sends as it navigates away are outside the claim. */
  ignoreUnload: boolean;
  /** Whether the window was checked against the browser's network log. */
  witnessed: boolean;
  /** Whether a fresh tab went to its first page inside the window. Otherwise the window is about pages that loaded earlier. */
  beganAVisit?: boolean;
  /** How far the pages' time was run forward before they were left. Absent if the visit was not finished in the window. */
  fastForwardMs?: number | null;
  /** Why the visit could not be finished, though it was meant to be. Every absence is then unproven. */
  cutShort?: CutShort | null;
  /** What this device cannot show. */
  notCovered: string[];
  /** The `url_includes` that look like a glob or a regular expression, and that no request matched. */
  unmatchedGlobs?: UnmatchedGlob[];
}

/** A field that was typed into. It is listed again for each reason why a value of it was not followed. */
export interface TypedField {
  /** Its name as a canary, such as `typed.email`. */
  name: string;
  /** Why a value of it was not looked for. Absent for those that were. */
  notFollowed?: NotFollowed | null;
}

/** Why a typed value was not looked for. */
export type NotFollowed = "too_short" | "word_of_the_app" | "too_much" | "unreadable";

/** What kept a visit from being finished. */
export type CutShort =
  "time_limit" | "shared_process" | "tab_closed" | "window_full" | "no_restart" | "endless_alarms" | "unresponsive";

/** A filter that was probably meant as a pattern. Filters are plain text, so the requests that it meant are not listed. */
export interface UnmatchedGlob {
  /** The filter, redacted. */
  filter: string;
  /** The plain text to use in its place, redacted. Empty if the filter has none. */
  substring: string;
}

/** What the check against the browser's network log found. */
export interface Witness {
  /** Owned requests that the log held during the window. */
  checked: number;
  /** Records that only the log had. */
  added: number;
  /** The parts of the window that the log does not cover. */
  blindIntervals: BlindInterval[];
}

/** A part of a window that the browser's network log does not cover. */
export interface BlindInterval {
  /** When it began, in milliseconds from the start of the window. */
  fromMs: number;
  /** When it ended, in milliseconds from the start of the window. */
  toMs: number;
  /** Why the log is missing there. */
  reason: string;
}

/** A recipe node starting or ending. */
export interface NodeEvent {
  /** The node's action. */
  action: string;
  /** Milliseconds from the start of the window. */
  elapsedMs: number;
  /** The node's id. */
  nodeId: string;
  /** `running`, `passed` or `failed`. */
  status: string;
}

/** What a window records. */
export interface WindowParams {
  /** Its name: up to 100 letters, digits, `.`, `_` or `-`. */
  id?: string;
  /** Record only requests whose full URL contains one of these. */
  urlIncludes?: string[];
  /** Leave out requests whose full URL contains one of these. */
  urlExcludes?: string[];
  /** Record only these HTTP methods. A check on any other is then unproven. */
  methods?: string[];
  /** Keep these fields of request bodies, such as `type` or `order.item`. */
  bodyJsonFields?: string[];
  /** Only checks named the body fields. An unread body is then no gap, and counts against the checks that it could match. */
  fieldsAreImplied?: boolean;
  /** Which of the body fields names a request's type, such as `method` for JSON-RPC. The default is `type`. */
  typeField?: string;
  /** Read types at these paths, such as `events.*.name`, or `?en` for a query parameter. */
  typeFields?: string[];
  /** Read the types of these protocols, such as `jsonrpc` or `segment`, or with `auto` those of all. */
  protocols?: string[] | string;
  /** Search for these types as whole values in every format, so that an unknown protocol cannot hide them. */
  searchedTypes?: string[];
  /** Keep the names of the fields that go to third parties or are in a known protocol, for a baseline. No value is kept. */
  fieldNames?: boolean;
  /** Follow what is typed into fields. Each value becomes a canary named after its field, such as `typed.email`. */
  typed?: boolean;
  /** Keep the page and the scripts that made each request, so that a failure leads to its code and `from=` can match. */
  origins?: boolean;
  /** These hosts, and those below them, are first party beside the top page's site. An extension or a mobile app has no others. */
  firstPartyHosts?: string[];
  /** Look for these named values in all that is sent, also encoded or hashed. Only the names are kept. */
  canaries?: {
    [k: string]: string;
  };
  /** Canaries whose values are in these environment variables, and so off the command line and out of files. */
  canariesEnv?: {
    [k: string]: string;
  };
  /** Names of canaries whose values are made while the window is open. Give those as `canaries` when it ends. */
  canariesLater?: string[];
  /** Values that are hidden like canaries, and not looked for. */
  hiddenCanaries?: string[];
  /** Past this many requests, up to 10000, the window is partial. The default is 1000. */
  maxRequests?: number;
  /** Past this many milliseconds, up to 3600000, the window closes and is partial. The default is 300000. */
  maxDurationMs?: number;
  /** Make no claim about requests that a page sends as it navigates away. */
  ignoreUnload?: boolean;
  /** How far finishing a visit runs the pages' time forward, up to 3600000. The default is 60000, and 0 only leaves them. */
  fastForwardMs?: number;
  /** In a test or a recipe: whether absences are judged again with what the app sends after the window. The default is true. */
  tail?: boolean;
}

/** What a summary must show. */
export interface Checks {
  /** Refuses a summary of any other window. */
  id?: string;
  /** The summary has this status. Every claim of an absence, an upper bound or an order needs `complete` here. */
  requiredStatus?: Status;
  /** At least this many requests were made. */
  requiredMinRequests?: number;
  /** At most this many requests were made. */
  requiredMaxRequests?: number;
  /** Each of these types was sent. */
  requiredTypes?: string[];
  /** None of these types was sent. */
  forbiddenTypes?: string[];
  /** Requests and sockets went only to these hosts, such as `shop.test` or `*.shop.test`. */
  allowedHosts?: string[];
  /** No request or socket went to these hosts, such as `ads.test` or `*.ads.test`. */
  forbiddenHosts?: string[];
  /** No request ended with one of these: a code, a class such as `5xx`, or `failed`. */
  forbiddenStatuses?: (number | string)[];
  /** No type was sent more often than this: one number for all, or one for each type that is named. */
  maxPerType?: MaxCount;
  /** No path was requested more often than this: one number for all, or one for each path that is named. */
  maxPerPath?: MaxCount;
  /** Nothing matches any of these patterns, such as `POST /orders/**`. */
  forbiddenRequests?: string[];
  /** Something matches each of these patterns. */
  requiredRequests?: string[];
  /** Each pattern matches that often: a number, or a range such as `1..3`, `2..` or `..3`. */
  counts?: {
    [k: string]: number | string;
  };
  /** Each of these two or more patterns is seen, and first seen after the one before. */
  requiredOrder?: string[];
  /** What surely matches one of these patterns is left out of every check. */
  ignore?: string[];
  /** No host, endpoint, type, field or canary flow is new against this file, which `netproof baseline` writes. */
  baseline?: string | BaselineFile;
}

/** The most requests that a type or a path may have. It converts from `1`, or from `[("order", 1)]`. */
export type MaxCount =
  | number
  | {
      [k: string]: number;
    };

/** The result of every check of an assertion. `Display` gives the report that `netproof assert` prints. */
export interface Verdict {
  /** Failed if any check failed, else unproven if any is, else passed. */
  outcome: Outcome;
  /** The window's id. */
  id: string;
  /** The summary's status. */
  status: Status;
  /** How long the window was open. An absence says nothing about what came later. */
  durationMs?: number;
  /** How many messages, or elements of a batch, `ignore` took out of the checks. Absent without `ignore`. */
  ignored?: number | null;
  /** One for each check that was asked for. */
  checks: Check[];
  /** If the summary is not complete: what happened, and what to do about it. */
  reasons: string[];
  /** What the checks are about. Absent for the summaries of other hosts. */
  scope?: Scope | null;
}

/** What the evidence says about a check. The order is one of rank: the greatest outcome decides an assertion. */
export type Outcome = "passed" | "unproven" | "failed";

/** The result of one check. */
export interface Check {
  /** The assertion's field, such as `forbidden_types`. */
  name: string;
  /** Its pattern, for the fields that have a check for each. */
  pattern?: string | null;
  /** What the evidence says about it. */
  outcome: Outcome;
  /** Why, in words for a person. */
  message: string;
  /** The first ten records that decide it. */
  requests: RequestRecord[];
  /** Unless it passed: for each of `requests`, what it carried and which code sent it. Absent if there is nothing to say. */
  explanations?: Explanation[];
  /** How many more records decide it. */
  omittedRequests: number;
  /** The places in the summary's `requests` of those that decide it, up to a thousand. */
  requestIndexes?: number[];
  /** The same for the summary's `messages`. */
  messageIndexes?: number[];
  /** For `baseline`: what the summary has beyond it, by kind and then by host, up to a thousand. */
  new?: Addition[];
  /** The summary's gaps, if the check is unproven. */
  gaps: Gap[];
  /** If this is an absence check that passed: the names in `scope.notCovered` that could matter to it. */
  notCovered: string[];
}

/** What to look at in one record of a check that did not pass. */
export interface Explanation {
  /** The record's types that the check names, or else those of the events that hold its canaries, or else all. */
  types?: string[];
  /** Where it holds the check's canaries, each as in `email in properties.email`. */
  canaries?: string[];
  /** The code that sent it, such as `src/report.ts:4`. For a third party's script, the code that loaded it follows. */
  sentBy?: string[];
  /** The page that sent it: its path, after its host if that is not the app's own. */
  page?: string | null;
}

/** Something that a summary has and its baseline does not. */
export interface Addition {
  /** What is new. */
  kind: AdditionKind;
  /** The host, as its records have it. */
  host: string;
  /** One line, such as `new endpoint POST shop.test/orders/{id}/cancel`. It holds captured text. */
  description: string;
  /** The places in the summary's `requests` of those that show it, up to a thousand. */
  requestIndexes: number[];
  /** The same for the summary's `messages`. */
  messageIndexes: number[];
}

/** The kinds of [`Addition`]. */
export type AdditionKind = "host" | "endpoint" | "type" | "canary_flow" | "count" | "field";

/** A netproof baseline: an object, or a list of hosts alone. */
export type BaselineFile = Baseline | string[];

/** Whom an app talks to. `netproof assert --baseline` fails on anything more. */
export interface Baseline {
  /** Where an editor finds this schema. */
  $schema?: string | null;
  /** The version of this format. */
  baselineVersion: number;
  /** Any text, for people. */
  note?: string | null;
  /** Whether new hosts are written with their ports. */
  ports?: boolean;
  /** Written by hand. What surely matches one is allowed, but a canary only by a pattern that names it. */
  patterns?: string[];
  /** By `HOST`, `HOST:PORT` or `*.HOST`. A `*` in a label stands for any part of it. */
  hosts: {
    [k: string]: Host;
  };
  /** What the windows covered. A window that covers less is unproven. */
  scope?: BaselineScope | null;
}

/** What may go to one host. */
export interface Host {
  /** Any text, for people. */
  note?: string | null;
  /** The names of the canaries that may go to it. */
  canaries?: string[];
  /** By `METHOD /PATH`, where a segment can be `{id}`, `*` or `**`; or by `script`, `stylesheet`, `image` or `font`. */
  endpoints?: {
    [k: string]: Endpoint;
  };
}

/** What may go to one endpoint. */
export interface Endpoint {
  /** Any text, for people. */
  note?: string | null;
  /** The most calls in one window. */
  max?: number;
  /** The types that may be sent. `unknown` stands for data that was read and had none. */
  types?: string[];
  /** The names of the fields that each event may have. `(no event)` has those outside any. */
  fields?: {
    [k: string]: string[];
  };
}

/** The options of the windows that a baseline was made from. */
export interface BaselineScope {
  /** `browser`, `extension`, `mobile` or `feed`. */
  device?: string | null;
  /** The windows' `url_includes`, redacted. */
  urlIncludes?: string[];
  /** The windows' `url_excludes`, redacted. */
  urlExcludes?: string[];
  /** The windows' `methods`. */
  methods?: string[];
  /** Whether requests that a document sends as it navigates away were outside the claim. */
  ignoreUnload?: boolean;
  /** Whether socket messages were read. */
  socketMessages?: boolean;
  /** Whether the names of fields were kept. A new one then fails the check. */
  fieldNames?: boolean;
  /** The names of the canaries that were looked for, with `typed` if typed values were. */
  canaries?: string[];
  /** The protocols whose types were read. */
  protocols?: string[];
  /** Every path at which types were read. */
  typeFields?: string[];
}
