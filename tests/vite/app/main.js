import "./style.css";
import logo from "./logo.svg";

const image = document.body.appendChild(new Image());
image.src = logo;
await image.decode();

// The order page is a chunk of its own, which the browser loads only now.
import("./order.js").then(async ({ showOrder }) => {
  await showOrder(new URLSearchParams(location.search));
  document.title = `Release ${import.meta.env.VITE_RELEASE} is ready`;
});
