/**
 * Whether this document or service worker has run its scripts. A target is listed before that.
 * @returns {boolean}
 */
export default function () {
  if (typeof document === "object") return document.readyState === "complete" && location.protocol !== "about:";
  return Reflect.get(self, "serviceWorker").state !== "parsed";
}
