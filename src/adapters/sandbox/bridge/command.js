import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";

/** What a terminal or a supervisor sends.  */
export const passedSignals = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGWINCH"];

/** As a shell reports it. */
export const exitCode = (code, signal) => code ?? 128 + constants.signals[signal];

export function giveUp(error) {
  console.error(`t3's sandbox failed: ${error.message}`);
  process.exit(125);
}

/** Starts the command, pointed at the proxy, and ends this process when it ends. */
export function runCommand([program, ...args], { proxyPort, npmrc, tmp, ownSession }) {
  const proxy = `http://127.0.0.1:${proxyPort}`;
  const own = "localhost,127.0.0.1,::1";
  const userconfig = join(tmp, ".npmrc");
  writeFileSync(userconfig, npmrc);
  const env = {
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    NO_PROXY: own,
    YARN_HTTP_PROXY: proxy,
    YARN_HTTPS_PROXY: proxy,
    http_proxy: proxy,
    https_proxy: proxy,
    no_proxy: own,
    npm_config_userconfig: userconfig,
    TMPDIR: tmp,
    T3_EXPORTS: process.env.T3_EXPORTS,
  };
  const child = spawn(program, args, { env, stdio: "inherit", detached: ownSession });
  child.on("exit", (code, signal) => process.exit(exitCode(code, signal)));
  return child;
}
