/**
 * Says whether the app's `fetch` tells React Native's reporter of its requests. It runs in Hermes, and changes nothing.
 *
 * @returns {"reported" | "reported_by_expo" | "bypassed" | "plain" | "starting"} A variant of `Fetch` in expo.rs.
 */
export default function () {
  const app = /** @type {any} */ (globalThis);
  const sdk = app.expo?.expoModulesCoreVersion?.major;
  if (sdk >= 59) return "reported_by_expo";
  if (!app.fetch) return "starting";
  if (app.fetch[Symbol.for("expo.builtin")]) return "bypassed";
  if (!app.expo) return app.fetch.polyfill ? "reported" : "plain";
  // Metro's list of modules also shows an expo/fetch that was wrapped, or imported by name.
  for (const loaded of app.__r?.getModules?.().values?.() ?? []) {
    if (loaded.isInitialized && /expo.\w+.winter.fetch.fetch\./.test(loaded.verboseName)) return "bypassed";
  }
  const isOptedOut = ["1", "true"].includes(app.process?.env?.EXPO_PUBLIC_USE_RN_FETCH);
  return sdk <= 55 || isOptedOut || app.fetch.polyfill ? "reported" : "bypassed";
}
