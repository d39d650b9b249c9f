// Runs a command under Seatbelt, beside its proxy. Usage: T3_BRIDGE=PLAN node seatbelt.js COMMAND...
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { giveUp, passedSignals, runCommand } from "./command.js";
import { createProxy } from "./proxy.js";

process.on("uncaughtException", giveUp);

const { program, args, allowedHosts, npmrc } = JSON.parse(process.env.T3_BRIDGE);

const tmp = realpathSync(mkdtempSync("/tmp/t3-"));
process.on("exit", () => rmSync(tmp, { recursive: true, force: true }));

const proxy = createProxy(allowedHosts, process.env);
await once(proxy.listen(0, "127.0.0.1"), "listening");

const command = [program, "-D", `TMP=${tmp}`, ...args, ...process.argv.slice(2)];
runCommand(command, { proxyPort: proxy.address().port, npmrc, tmp, ownSession: false });
// The command is in this process group, so it gets each signal too, and this process waits for it to stop.
for (const signal of passedSignals) process.on(signal, () => {});
