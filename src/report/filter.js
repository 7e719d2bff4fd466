// Keeps the requests of each window that hold every word in its filter box.

/** @param {Element} section */
function connectFilter(section) {
  const input = section.querySelector("input");
  const output = section.querySelector("output");
  const list = section.querySelector(".rows");
  if (!input || !output || !list) return;
  /** @type {{chunk: HTMLElement, rows: {row: HTMLElement, text: string}[]}[] | undefined} */
  let chunks;

  input.hidden = false;
  input.addEventListener("input", () => {
    chunks ??= childrenOf(list).map((chunk) => ({
      chunk,
      rows: childrenOf(chunk).map((row) => ({ row, text: textOf(row) })),
    }));
    const words = input.value.toLowerCase().split(/\s+/);
    let shown = 0;
    let total = 0;
    for (const { chunk, rows } of chunks) {
      let kept = 0;
      for (const { row, text } of rows) {
        const matches = words.every((word) => text.includes(word));
        row.toggleAttribute("hidden", !matches);
        if (matches) kept += 1;
      }
      // A chunk out of sight is not laid out, and takes its height from this.
      chunk.style.setProperty("--rows", String(kept));
      shown += kept;
      total += rows.length;
    }
    output.value = input.value.trim() ? `${shown} of ${total}` : "";
    list.scrollTop = 0;
  });
}

/** @param {Element} parent */
function childrenOf(parent) {
  return [...parent.children].filter((child) => child instanceof HTMLElement);
}

/** @param {HTMLElement} row */
function textOf(row) {
  return [row.title, ...childrenOf(row).map((cell) => cell.textContent)].join(" ").toLowerCase();
}

document.querySelectorAll(".window").forEach(connectFilter);
