import type {
  Expect,
  ExpectMatcherState,
  MatcherReturnType,
  Page,
  PlaywrightTestArgs,
  PlaywrightTestOptions,
  PlaywrightWorkerArgs,
  PlaywrightWorkerOptions,
  TestType,
} from "@playwright/test";
import type { Broker, Checks, Recorder, Summary, WindowParams } from "./index.js";

export type * from "./generated.js";
export type { Canaries, Flow, ProofOptions } from "./index.js";

/** Each summary is attached to the test, even if its flow throws. */
export interface Netproof extends Recorder {
  /** Counts a page that was opened before this test, as in `beforeAll`, as one of its own. */
  usePage(page: Page): void;
  /** Stops the service worker of `netproofExtension`, as Chromium does when one is idle, and waits until it runs again. */
  restartWorker(): Promise<void>;
}

export interface BaselineOptions {
  /** One baseline for all tests, from the folder of Playwright's config. Without it each test has its own. */
  file?: string;
  /** What the window over each test reads, beside the events of known protocols and the names of their fields. */
  window?: WindowParams;
  /** More checks for each test, or patterns to `ignore`. */
  checks?: Omit<Checks, "baseline">;
  /** Whether an update also writes how often each endpoint may be called. */
  counts?: boolean;
}

export interface ExtensionOptions {
  /** The folder of the unpacked extension, from the folder of Playwright's config. */
  path: string;
  /** Installs it only as the test's first window starts, so that this has what the install sends. A baseline always has. */
  coverInstall?: boolean;
}

export interface NetproofOptions {
  /** Gives each test a browser of its own with this extension. `context` and `page` are then in that. A string is its `path`. */
  netproofExtension: string | ExtensionOptions | undefined;
  /** Records every test and checks it against a baseline, which `--update-snapshots` renews. A string is its `file`. */
  netproofBaseline: boolean | string | BaselineOptions;
}

export interface NetproofFixtures {
  netproof: Netproof;
  /** The id of `netproofExtension`, as in `chrome-extension://${extensionId}/popup.html`. */
  extensionId: string;
}

export interface NetproofWorkerFixtures {
  /** The broker that observes this worker's browser. A test with `netproofExtension` has another. */
  broker: Broker;
  /** An option. With `false`, pages can tell that the browser is automated, and many analytics SDKs send nothing. */
  netproofVisitor: boolean;
}

export const test: TestType<
  PlaywrightTestArgs & PlaywrightTestOptions & NetproofFixtures & NetproofOptions,
  PlaywrightWorkerArgs & PlaywrightWorkerOptions & NetproofWorkerFixtures
>;

export const expect: Expect<{
  /**
   * Passes if the summary is complete and shows every check. With `.not`, it passes if the summary contradicts one.
   * An unproven verdict fails both.
   */
  toPassChecks(this: ExpectMatcherState, summary: Summary, checks: Checks): Promise<MatcherReturnType>;
}>;
