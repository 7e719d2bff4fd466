// Runs in an isolated world of each document, and reports what is entered into its fields. It runs again as a window starts.

{
  const NOT_TYPED = ["checkbox", "radio", "file", "range", "color", "hidden", "button", "submit", "reset", "image"];
  const TELLING_TYPES = ["email", "tel", "search", "url"];
  // A canary has at most 4,096 characters, so a longer line is cut into pieces.
  const LINE = /.{1,4096}/gu;
  const MAX_FIELD_CHARS = 1 << 20;
  const MAX_URLS = 2000;
  // No larger body is read.
  const MAX_FILE_BYTES = 1 << 20;
  // Nor are more files kept than this.
  const MAX_FILES = 256;
  const MAX_BYTES_OF_FILES = 16 << 20;

  /** @type {WeakMap<Element, {id: string, lines: Set<string>}>} */
  const fields = new WeakMap();
  /** @type {Set<string>} */
  const reportedUrls = new Set();
  /** @type {WeakSet<File>} */
  const reportedFiles = new WeakSet();

  /** @param {Element} element */
  const textOf = (element) => {
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
    if (element instanceof HTMLElement && element.isContentEditable) return element.innerText.replaceAll("\u00a0", " ");
    return undefined;
  };

  /** @param {string} text */
  const linesOf = (text) => new Set(text.toWellFormed().match(LINE));

  // A label or a placeholder is the page's text, and so is never a name.
  /** @param {Element} element */
  const namesOf = (element) => {
    const type = element instanceof HTMLInputElement ? element.type : "";
    const purpose = element.getAttribute("autocomplete")?.replace(/^(on|off)$/, "");
    const names = [element.getAttribute("name"), purpose, TELLING_TYPES.includes(type) && type, element.id];
    const isPassword = type === "password" || purpose?.endsWith("-password");
    return isPassword ? ["password"] : names.map((name) => (name || "").toWellFormed());
  };

  // A typed word that one of these has is no secret of the visitor's. Analytics send the time zone, which names a city.
  const newUrls = () => {
    const links = [...document.links].map((link) => link.href);
    const urls = reportedUrls.size === 0 ? [Intl.DateTimeFormat().resolvedOptions().timeZone] : [];
    for (const url of [location.href, ...performance.getEntriesByType("resource").map((it) => it.name), ...links]) {
      const address = url.split(/[?#]/, 1)[0].slice(0, 1024);
      if (/^[\w-]+:\/\//.test(address) && !reportedUrls.has(address) && reportedUrls.size < MAX_URLS) {
        reportedUrls.add(address);
        urls.push(address);
      }
    }
    return urls;
  };

  const newId = () => crypto.getRandomValues(new Uint32Array(2)).join();

  /** @type {(id: string, element: Element, lines: string[] | null, urls: string[]) => void} */
  const tell = (id, element, lines, urls) =>
    Reflect.get(globalThis, "netproofTyped")?.(JSON.stringify({ id, names: namesOf(element), lines, urls }));

  /**
   * @param {Element} element
   * @param {boolean} isBefore Whether the input is still to come, so that the field has only the app's own text.
   */
  const report = (element, isBefore) => {
    const text = textOf(element);
    const isReadable = text !== undefined && text.length <= MAX_FIELD_CHARS;
    const known = fields.get(element);
    const field = known ?? { id: newId(), lines: new Set() };
    const all = linesOf(isReadable ? text : "");
    const lines = isBefore ? [] : [...all].filter((line) => !field.lines.has(line));
    if (!isBefore && all.size === 0 && field.lines.size > 0) lines.push("");
    field.lines = all;
    fields.set(element, field);
    if (!known || !isReadable || lines.length > 0) tell(field.id, element, isReadable ? lines : null, known ? [] : newUrls());
  };

  // The page can take the text for itself, and make a chip of it or spread it over several fields.
  /** @type {(element: Element, text?: string | null, id?: string) => void} */
  const reportGiven = (element, text, id = newId()) => {
    if (text) tell(id, element, text.length <= MAX_FIELD_CHARS ? [...linesOf(text)] : null, newUrls());
  };

  /** @param {object} said */
  const tellOfFiles = (said) => Reflect.get(globalThis, "netproofChosen")?.(JSON.stringify(said));

  // Chromium leaves a file from disk out of the bodies that it reports.
  /** @param {FileList | null | undefined} list */
  const reportFiles = (list) => {
    let bytesLeft = MAX_BYTES_OF_FILES;
    for (const file of [...(list ?? [])].slice(0, MAX_FILES)) {
      if (file.size > Math.min(MAX_FILE_BYTES, bytesLeft) || reportedFiles.has(file)) continue;
      bytesLeft -= file.size;
      reportedFiles.add(file);
      const [name, reader] = [file.name.toWellFormed(), new FileReader()];
      tellOfFiles({ state: "chosen" });
      reader.onloadend = () => {
        const base64 = reader.error ? null : (String(reader.result).split(";base64,")[1] ?? "");
        tellOfFiles({ state: "read", name, base64 });
      };
      reader.readAsDataURL(file);
    }
  };

  // The events of a field do not reach the window if it is outside the document or in a closed shadow root.
  /** @param {HTMLInputElement} field */
  const watchFileField = (field) => {
    field.addEventListener("input", handleFiles, { passive: true, signal: listening.signal });
    reportFiles(field.files);
  };

  /** @param {Event} event */
  const handleFiles = (event) => {
    const [target] = event.composedPath();
    if (event instanceof DragEvent) reportFiles(event.dataTransfer?.files);
    else if (event instanceof ClipboardEvent) reportFiles(event.clipboardData?.files);
    else if (target instanceof HTMLInputElement && target.type === "file") watchFileField(target);
  };

  /** @param {Element} element */
  const isTypedInto = (element) =>
    !(element instanceof HTMLSelectElement || (element instanceof HTMLInputElement && NOT_TYPED.includes(element.type)));

  /** @param {Event} event */
  const handleInput = (event) => {
    const [target] = event.composedPath();
    if (!(target instanceof Element)) return;
    let element = target;
    while (element.parentElement?.isContentEditable && !element.matches("input, textarea")) element = element.parentElement;
    if (event instanceof ClipboardEvent) reportGiven(element, event.clipboardData?.getData("text"));
    if (!isTypedInto(target)) return;
    // Only an event that the browser made shows that there is a field behind an element with no text of its own.
    if (textOf(target) === undefined && !(event.isTrusted && event instanceof InputEvent)) return;
    if (event.type === "input") {
      // A line of its own is typed as a whole, even if it is what the app had put there.
      if (element.matches("input") && textOf(element)) fields.get(element)?.lines.clear();
      return report(element, false);
    }
    // The app fills a field that is read-only, and the visitor only passes through it or copies from it.
    const isNoLetter = event instanceof KeyboardEvent && (event.key.length !== 1 || event.ctrlKey || event.metaKey);
    if (isNoLetter && element.matches("[readonly]")) return;
    // What is dropped on an editor is often a block of the app's own.
    if (event instanceof DragEvent && element.matches("input, textarea")) reportGiven(element, event.dataTransfer?.getData("text"));
    // An editor or a mask can take the event for itself and write the text, and then no `input` follows.
    if (!fields.has(element)) report(element, true);
    setTimeout(() => {
      report(element, false);
      const isMoreThanAKey = event instanceof InputEvent && (event.data?.length ?? 0) > 2;
      if (isMoreThanAKey && event.defaultPrevented) reportGiven(element, event.data, fields.get(element)?.id);
    });
  };

  /** @param {Document | ShadowRoot} root */
  const reportFieldsIn = (root) => {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) reportFieldsIn(element.shadowRoot);
      if (element instanceof HTMLInputElement) reportFiles(element.files);
      const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
      if (!isField || !isTypedInto(element) || element.value === "" || !element.matches(":read-write")) continue;
      // React keeps the default value the same as what is typed, so that alone does not show the page's own text.
      const wasEdited = element === root.activeElement || element.matches(":user-valid, :user-invalid");
      if (wasEdited || element.value !== element.defaultValue) report(element, false);
    }
  };

  Reflect.get(globalThis, "netproofListening")?.abort();
  const listening = new AbortController();
  Reflect.set(globalThis, "netproofListening", listening);
  Reflect.set(globalThis, "netproofWatchFileField", watchFileField);
  // `document.open()` removes the listeners, and editors call it on their frames.
  const documentWatcher = new MutationObserver(() => listen());
  listening.signal.addEventListener("abort", () => documentWatcher.disconnect());
  const listen = () => {
    const options = { capture: true, passive: true, signal: listening.signal };
    for (const type of ["keydown", "paste", "drop", "beforeinput", "input"]) addEventListener(type, handleInput, options);
    for (const type of ["click", "paste", "input", "drop"]) addEventListener(type, handleFiles, options);
    // A popup's first window is given a second document, for which this script does not run again.
    addEventListener("readystatechange", listen, options);
    documentWatcher.observe(document, { childList: true });
  };
  listen();
  reportFieldsIn(document);
}
