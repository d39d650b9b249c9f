import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { createContext } from "../../src/compose.js";
import { runCli } from "../../src/surfaces/cli/cli.js";
import { projectRoot } from "./scratch.js";

/** Splits a command line at spaces, except inside quotes. A list is taken as it is. */
export const argumentsOf = (line) =>
  Array.isArray(line) ? line : [...line.matchAll(/'([^']*)'|"([^"]*)"|\S+/g)].map(([all, a, b]) => a ?? b ?? all);

/** `both` has the two streams in the order that they were written. `screen` adds "! " before each line of stderr. */
function capture(streams) {
  const output = { stdout: "", stderr: "", both: "", screen: "" };
  for (const name of ["stdout", "stderr"]) {
    streams[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
      output.both += text;
      output.screen += name === "stderr" ? text.replace(/^(?=.)/gm, "! ") : text;
    });
  }
  return output;
}

/** Runs the real command line in this process. With `tty`, it believes that a person is at a terminal. */
export function startInProcess(argv, { cwd, env, tty = false, now = Date.now }) {
  const [stdin, stdout, stderr] = [0, 1, 2].map(() =>
    Object.assign(new PassThrough(), tty && { isTTY: true, columns: 120, setRawMode() {} }),
  );
  const output = capture({ stdout, stderr });
  const interruption = new AbortController();
  const open = async (caller) => createContext({ ...caller, now });
  const host = { argv, cwd, env, packageRoot: projectRoot, signal: interruption.signal, stdin, stdout, stderr, open };
  return {
    output,
    type: (keys) => stdin.write(keys),
    kill: () => interruption.abort(),
    done: runCli(host).then((code) => new Promise((resolve) => setImmediate(() => resolve({ code, ...output })))),
  };
}

/** Runs `bin/t3` in a process group of its own. `kill` signals the whole group, as a terminal does. */
export function startProcess(argv, { cwd, env }) {
  const child = spawn(join(projectRoot, "bin/t3"), argv, { cwd, env, detached: true });
  const output = capture(child);
  return {
    output,
    pid: child.pid,
    type: (keys) => child.stdin.write(keys),
    kill(signal = "SIGKILL") {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, signal);
    },
    done: once(child, "close").then(([code, signal]) => ({ code: code ?? signal, ...output })),
  };
}
