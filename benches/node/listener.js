// Playwright's request listener on the only page of the browser whose URL is the first argument.
// The line `listen`, or `route` to intercept too, is answered once it listens,
// and `detach` with the requests that it saw, once it has left.
import { createInterface } from 'node:readline';
import { chromium } from 'playwright-core';

async function listen(url, isRouting) {
  const browser = await chromium.connectOverCDP(url);
  const [page] = browser.contexts()[0].pages();
  const requests = [];
  page.on('request', (request) => requests.push(request));
  if (isRouting) await page.route('**', (route) => route.continue());
  // The answer comes behind all that the page's session has been sent or has yet to report.
  const drain = () => page.evaluate('0');
  await drain();
  return async () => {
    await drain();
    // On a browser that Playwright did not launch, this only disconnects.
    await browser.close();
    return requests.map((request) => {
      const { hostname, pathname } = new URL(request.url());
      return `${request.method()} ${hostname}${pathname}`;
    });
  };
}

let detach;
for await (const command of createInterface(process.stdin)) {
  if (command !== 'detach') {
    detach = await listen(process.argv[2], command === 'route');
    console.log('listening');
  } else {
    console.log(JSON.stringify(await detach()));
  }
}
