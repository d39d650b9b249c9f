import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { processes } from "../../src/adapters/process/processes.js";
import { createSandbox } from "../../src/adapters/sandbox/sandbox.js";
import { agentEnvironment } from "../../src/core/environment.js";
import { installFromConda } from "./conda.js";
import { createWorkplace } from "./runner-contract.js";
import { projectRoot } from "./scratch.js";

/** The pinned bubblewrap, by name. macOS has its sandbox built in. */
export const installSandbox = async () =>
  process.platform === "linux" ? { bwrap: join(await installFromConda("bubblewrap", "0.11.1"), "bwrap") } : {};

/** Puts programs, given by name, on the scratch PATH. One that is there already stays. */
export function putOnPath(scratch, programs) {
  for (const [name, path] of Object.entries(programs)) {
    if (!processes.find(name, { PATH: scratch.bin })) symlinkSync(path, join(scratch.bin, name));
  }
}

export const useSandbox = async (scratch) => putOnPath(scratch, await installSandbox());

/** A linked worktree, confined as a ticket's is. `sh(script, changes)` runs a script there. */
export async function setUpSandbox(options) {
  const place = createWorkplace(options);
  const { scratch, repo, cwd } = place;
  await useSandbox(scratch);
  const sandbox = () => createSandbox(processes, scratch.env, projectRoot);
  const cacheDir = join(scratch.dir, "cache");

  const confine = (script, { launch, ...changes } = {}) =>
    sandbox().confine(
      { program: "sh", args: ["-c", script], cwd, env: agentEnvironment(scratch.env), timeoutMs: 120_000, ...launch },
      {
        writable: [cwd],
        readOnly: [join(repo, ".git"), join(cwd, ".git")],
        hidden: [],
        allowedHosts: [],
        reaches: [],
        sockets: [],
        listens: [],
        cacheDir,
        ...changes,
      },
    );
  const sh = async (script, changes) => processes.supervise(await confine(script, changes));
  return { ...place, cacheDir, sandbox, confine, sh };
}

/** An HTTP server on loopback, or on the Unix socket at `path`, that notes what it is asked for. */
export async function startListener({ path, answer = () => "answered" } = {}) {
  const visits = [];
  const server = createServer((request, response) => {
    visits.push(request.url);
    response.end(answer(request));
  });
  await once(server.listen(path ? { path } : { port: 0, host: "127.0.0.1" }), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { server, visits, port, url: `http://127.0.0.1:${port}` };
}
