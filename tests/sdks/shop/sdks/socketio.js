import { io } from "socket.io-client";
import { collector, openShop } from "../shop.js";

// It begins by polling, and then moves to a WebSocket.
const socket = io(collector);
await new Promise((resolve) => socket.io.engine.once("upgrade", resolve));
openShop({ track: (name, properties) => void socket.emit(name, properties) });
