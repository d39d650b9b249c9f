// The host's end of a bubblewrap sandbox's network. Usage: T3_BRIDGE=PLAN node outside.js COMMAND...
//
// A socket belongs for life to the network in which it was made. So the two ends hand each other the connections that
// they accept, over Node's own channel, and need no socket file that a crash could leave behind.
import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { exitCode, giveUp, passedSignals } from "./command.js";
import { listen, relay } from "./relay.js";

process.on("uncaughtException", giveUp);

const { program, args, allowedHosts, reaches, listens, npmrc } = JSON.parse(process.env.T3_BRIDGE);
const inside = fileURLToPath(new URL("inside.js", import.meta.url));

// A port that is taken stops the command before it starts.
for (const port of listens) (await listen(port)).close();

const sandbox = spawn(program, [...args, process.execPath, inside, ...process.argv.slice(2)], {
  env: { T3_EXPORTS: process.env.T3_EXPORTS, T3_BRIDGE: JSON.stringify({ reaches, listens, npmrc }) },
  stdio: ["inherit", "inherit", "inherit", "ipc"],
  // A signal to this group must not end bubblewrap before the command has had time to stop.
  detached: true,
});
sandbox.on("exit", (code, signal) => process.exit(exitCode(code, signal)));

const tell = (message, socket) => sandbox.send(message, socket, () => {});
for (const signal of passedSignals) process.on(signal, () => tell({ signal }));

/** A port opens here only once it is open inside, or a service would seem ready as soon as it was started. */
const unopened = new Set(listens);
const open = async (port) => (await listen(port)).on("connection", (socket) => tell({ port }, socket));

/** Most commands never ask for it. */
let proxy;

// The command could have taken over the other end, so nothing that it says is trusted.
sandbox.on("message", (message, socket) => {
  if (unopened.delete(message.serving)) return void open(message.serving);
  if (reaches.includes(message.port)) return relay(socket, message.port);
  socket.on("error", () => {});
  proxy ??= import("./proxy.js").then(({ createProxy }) => createProxy(allowedHosts, process.env));
  void proxy.then((server) => server.emit("connection", socket));
});
