import { execFileSync } from "node:child_process";

/** The shop and its third party are on loopback, and no other name resolves. */
export const BROWSER_ARGS = ["--host-resolver-rules=MAP *.test 127.0.0.1, MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND"];
export const BROKER_ARGS = BROWSER_ARGS.map((arg) => `--browser-arg=${arg}`);

const NAMES = [process.env.NETPROOF_BROWSER || "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];
const FIRST_ON_PATH = 'for name; do command -v "$name" && exit; done; echo "set NETPROOF_BROWSER to a Chromium" >&2; exit 1';
export const SYSTEM_CHROMIUM = execFileSync("/bin/sh", ["-c", FIRST_ON_PATH, "sh", ...NAMES], { encoding: "utf8" }).trim();
