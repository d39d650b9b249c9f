// The end of the bridge that runs inside bubblewrap, and starts the command once its ports are ready.
import { giveUp, runCommand } from "./command.js";
import { listen, relay, untilServed } from "./relay.js";

process.on("uncaughtException", giveUp);
// This would open a debugger.
process.on("SIGUSR1", () => {});

const { reaches, listens, npmrc } = JSON.parse(process.env.T3_BRIDGE);

const handOut = (server, message) => server.on("connection", (socket) => process.send(message, socket, () => {}));

for (const port of reaches) {
  handOut(await listen(port), { port });
  // `localhost` may mean either address, and not every machine has the second.
  await listen(port, "::1").then(
    (server) => handOut(server, { port }),
    () => {},
  );
}
const proxy = handOut(await listen(0), {});

const settings = { proxyPort: proxy.address().port, npmrc, tmp: "/tmp", ownSession: true };
const command = runCommand(process.argv.slice(2), settings);

for (const port of listens) void untilServed(port).then(() => process.send({ serving: port }));

process.on("message", ({ signal, port }, socket) => {
  if (signal) process.kill(-command.pid, signal);
  else if (socket) relay(socket, port);
});
