import { ask } from "./messages.js";

const api = new URLSearchParams(location.search).get("api") ?? "";
const [phrase, status] = document.querySelectorAll("p");

for (const button of document.querySelectorAll("button")) {
  button.disabled = false;
  button.addEventListener("click", async () => {
    if (button.value === "create_wallet") {
      phrase.textContent = await ask({ task: "create_wallet", api });
      status.textContent = "Created";
    } else {
      status.textContent = await ask({ task: button.value === "opt_out" ? "opt_out" : "refresh" });
    }
  });
}
