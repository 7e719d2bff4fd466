// Runs in an extension's service worker.

/**
 * Has each pending alarm go off, but for the periodic ones among `fired`, and gives their names.
 *
 * They are handed to the listeners directly, because Chromium brings no alarm of a packed extension forward.
 * @param {chrome.alarms.Alarm[]} earlier Those from before the restart. One of these would have woken the worker.
 * @param {string[]} fired
 */
export default async function fireAlarms(earlier, fired) {
  const pending = new Map([...earlier, ...((await chrome.alarms?.getAll()) ?? [])].map((alarm) => [alarm.name, alarm]));
  const due = [...pending.values()].filter((alarm) => !(alarm.periodInMinutes && fired.includes(alarm.name)));
  for (const alarm of due.sort((one, other) => one.scheduledTime - other.scheduledTime)) {
    if (!alarm.periodInMinutes) await chrome.alarms.clear(alarm.name);
    Reflect.get(chrome.alarms.onAlarm, "dispatch").call(chrome.alarms.onAlarm, alarm);
  }
  return due.map(({ name }) => name);
}
