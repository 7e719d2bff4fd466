/**
 * Runs on the app's global object. It is plain enough for Hermes to compile without a bundler.
 * @this {{__AGENTIC__?: {showStep?: (step: object) => unknown, hideStep?: () => unknown}}}
 * @param {object | null} step
 * @returns {boolean} Whether the app has installed its HUD.
 */
export default function (step) {
  const hud = this.__AGENTIC__;
  if (hud && step && typeof hud.showStep === "function") {
    hud.showStep(step);
    return true;
  }
  if (hud && !step && typeof hud.hideStep === "function") {
    hud.hideStep();
    return true;
  }
  return false;
}
