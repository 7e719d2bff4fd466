import type { Checks, Summary, Verdict, WindowParams } from "./generated.js";

export type * from "./generated.js";

/** Checks, and any options of the window. What the checks need is read without being asked for. */
export type ProofOptions = Checks & Omit<WindowParams, "tail" | "typed">;

/** Values by their names. */
export type Canaries = Record<string, string>;

/** What happens inside a window. It gives the values of the window's `canariesLater`, once it knows them. */
export type Flow = (window: { giveCanaries(canaries: Canaries): Promise<unknown> }) => unknown;

export interface Recorder {
  /**
   * Runs `flow`, finishes the visit, and throws unless the checks pass. It gives the summary. Finishing closes the
   * test's pages, or with the plain client every page, so this is the last thing to do on them.
   */
  prove(options: ProofOptions, flow: Flow): Promise<Summary>;
  /** With no check, the claim is that nothing which was typed went to a third party. */
  prove(flow: Flow): Promise<Summary>;
  /** Runs `flow` inside a window, and gives its summary. In a Playwright test the window has a tail. */
  record(params: WindowParams, flow: Flow): Promise<Summary>;
  /** The same, for a window that lists every request and reads no content. */
  record(flow: Flow): Promise<Summary>;
}

export interface Broker extends Recorder {
  /** Where to connect to the browser. A mobile device has none. */
  readonly cdpUrl: string | null;
  /** That of the extension which was loaded or named. */
  readonly extensionId: string | null;
  /** Starts a window. Await it before you act. */
  start(params?: WindowParams): Promise<{ id: string; status: "started" }>;
  /** `canaries` has the values of the window's `canariesLater`. */
  end(id: string, given?: { canaries?: Canaries }): Promise<Summary>;
  /**
   * Like `end`, after running the pages' time forward and leaving them, so that they send what they have queued. They
   * are then closed. `tabs` are CDP target ids, and without them it is every page.
   */
  finish(id: string, tabs?: string[] | null, given?: { canaries?: Canaries }): Promise<Summary>;
  /** Gives those values before the end, so that the windows which end sooner hide them too. */
  giveCanaries(id: string, canaries: Canaries): Promise<unknown>;
  /** Stops the extension's service worker, as Chromium does when one is idle, and waits until it runs again. */
  restartWorker(): Promise<unknown>;
  /** Has the window take nothing more once someone acts on a page: an input, a navigation or a new tab. End it as usual. */
  untilAct(id: string): Promise<unknown>;
  /** The window that `prove` would open for these options, and the checks among them. */
  planProof(options: Omit<ProofOptions, "id">): Promise<{ window: WindowParams; checks: Checks }>;
  /** Stops the broker, and a browser that it launched. Open windows are lost. */
  close(): Promise<void>;
}

export interface BrokerOptions {
  /** Flags for `netproof broker`. With none it launches a Chromium. */
  args?: string[];
  /** The program to run, in place of {@link binaryPath}. */
  binary?: string;
}

/** Starts a broker, which ends with this process at the latest. */
export function startBroker(options?: BrokerOptions): Promise<Broker>;

/** Throws netproof's report unless every check passes. `requiredStatus` is `complete` unless you give another. */
export function assertPasses(summary: Summary, checks: Checks): void;

/** The result of each of the same checks, as data. Only the `outcome` `passed` is a proof. */
export function verdictOf(summary: Summary, checks: Checks): Verdict;

/** The netproof program: `NETPROOF_BINARY`, or else the one in this platform's package. */
export function binaryPath(): string;

export class NetproofError extends Error {
  constructor(code: string, message: string);
  /** `failed`, `unproven`, `invalid`, `no_binary`, `unsupported_platform`, or a code of the broker, such as `stopped`. */
  readonly code: string;
}
