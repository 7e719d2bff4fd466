// How long a change of filter blocks the report of 10,000 requests. The argument is the netproof program.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

const REQUESTS = 10_000;
const ROUNDS = 5;
const MAX_MS = 200;
// Each filter with the rows that it keeps. Every one is cleared again, which is a change too.
const FILTERS = [
  ['/items/9999', 1],
  ['status=500', 104],
  ['e', REQUESTS],
  ['event7 h3', 36],
  ['POST *.shop.test/**/items/* type!=event1,event2 status!=404', 9_500],
];
const BROWSERS = 'command -v chromium || command -v chromium-browser || command -v google-chrome';

function summary() {
  const requests = Array.from({ length: REQUESTS }, (_, number) => ({
    elapsedMs: number,
    host: `h${number % 7}.shop.test`,
    path: `/api/items/${number}`,
    method: 'POST',
    body: { type: `event${number % 40}` },
    target: 'page',
    resourceType: 'fetch',
    status: number % 97 ? 200 : 500,
    durationMs: 9,
    sent: true,
  }));
  const countBy = (key) => requests.reduce((all, it) => ({ ...all, [key(it)]: (all[key(it)] ?? 0) + 1 }), {});
  return {
    ...JSON.parse(readFileSync(new URL('../../tests/fixtures/released/complete.json', import.meta.url), 'utf8')),
    requests,
    totalRequests: REQUESTS,
    requestsByMethod: countBy((it) => it.method),
    requestsByHost: countBy((it) => it.host),
    requestsByType: countBy((it) => it.body.type),
  };
}

// From the change until its frame and the next are drawn, so that no work can be put off unseen.
async function change(text) {
  const box = document.querySelector('input[type=search]');
  const drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  await drawn();
  const start = performance.now();
  box.value = text;
  box.dispatchEvent(new Event('input', { bubbles: true }));
  await drawn();
  await drawn();
  return [performance.now() - start, parseInt(document.querySelector('output').value)];
}

async function measure(file) {
  const executablePath = process.env.NETPROOF_BROWSER ?? execFileSync('sh', ['-c', BROWSERS], { encoding: 'utf8' }).trim();
  const browser = await chromium.launch({ executablePath, args: ['--host-resolver-rules=MAP * ~NOTFOUND'] });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
    await page.goto(pathToFileURL(file).href);
    await page.locator('input[type=search]').scrollIntoViewIfNeeded();
    const times = new Map([...FILTERS, ['']].map(([text]) => [text, []]));
    for (let round = 0; round < ROUNDS; round++) {
      for (const [text, wanted] of FILTERS.flatMap((filter) => [filter, ['', REQUESTS]])) {
        const [ms, kept] = await page.evaluate(change, text);
        if (kept !== wanted) throw new Error(`'${text}' kept ${kept} rows, and not ${wanted}`);
        times.get(text).push(ms);
      }
    }
    return times;
  } finally {
    await browser.close();
  }
}

const folder = mkdtempSync(join(tmpdir(), 'netproof-'));
try {
  writeFileSync(join(folder, 'summary.json'), JSON.stringify(summary()));
  execFileSync(process.argv[2], ['report', join(folder, 'summary.json'), '--out', join(folder, 'report.html')]);
  console.log(`A change of filter on ${REQUESTS} requests, against a target of ${MAX_MS} ms\n median  longest`);
  for (const [text, times] of await measure(join(folder, 'report.html'))) {
    times.sort((a, b) => a - b);
    const cells = [times[times.length >> 1], times.at(-1)].map((ms) => `${ms.toFixed(0)} ms`.padStart(7));
    console.log([...cells, text || '(cleared)'].join('  '));
    if (times.at(-1) > MAX_MS) process.exitCode = 1;
  }
} finally {
  rmSync(folder, { recursive: true });
}
