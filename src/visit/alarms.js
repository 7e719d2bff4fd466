// Runs in a hidden page of the extension while its worker is stopped, so that each alarm wakes it as a real one would.

/**
 * Has each pending alarm go off now, and says whether the extension has a worker. One that repeats goes on repeating.
 * @param {number} now The browser's time. This page's own may have been run forward.
 */
export default async function fireAlarms(now) {
  const pending = (await chrome.alarms?.getAll()) ?? [];
  const left = new Set(pending.map(({ name }) => name));
  await new Promise((resolve) => {
    if (left.size === 0) return resolve(undefined);
    chrome.alarms.onAlarm.addListener(({ name }) => left.delete(name) && left.size === 0 && resolve(undefined));
    for (const { name, periodInMinutes } of pending) chrome.alarms.create(name, { when: now, periodInMinutes });
  });
  return "service_worker" in (chrome.runtime.getManifest().background ?? {});
}
