const details = new URLSearchParams(location.search);
for (const field of document.querySelectorAll("dd")) field.textContent = details.get(field.id);

for (const button of document.querySelectorAll("button")) {
  button.addEventListener("click", async () => {
    await chrome.runtime.sendMessage({ approved: button.value === "approve" });
    close();
  });
}
