// A real socket.io server. It prints its port, then the name of each event that it gets, and ends with its input.

import { createServer } from "node:http";
import { Server } from "socket.io";

const http = createServer();
const server = new Server(http, { cors: { origin: "*" }, perMessageDeflate: { threshold: 0 } });
server.on("connection", (socket) => socket.onAny((name) => console.log(name)));
http.listen(0, "127.0.0.1", () => console.log(/** @type {import("node:net").AddressInfo} */ (http.address()).port));
process.stdin.resume().on("end", () => process.exit());
