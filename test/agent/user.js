import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { call, startProvider } from "../support/providers/server.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld, sampleProject } from "../support/world.js";

export const read = (path) => call("workspace_read_file", { path });
export const write = (path, content, id) => call("workspace_write_file", { path, content }, id);
export const shell = (command, id) => call("workspace_run_shell", { command }, id);
export const inspect = (command) => call("workspace_run_shell_inspect", { command });
export const finish = (result) => call("finish", result);

/** The built-in agent's replies for a ticket's phases, with `coding` as the calls that do the work. */
export const delivery = (...coding) => [
  finish({ plan: "Correct the sum." }),
  ...coding,
  finish({ summary: "Corrected the sum." }),
  finish({ verdict: "approve", findings: [] }),
  finish({ lessons: [] }),
];

export const asAgent = { env: { CLAUDECODE: "1" } };

/** A world whose user has a key for openrouter, behind which is the script. Each reply costs $0.00224. */
export async function createUser(script = [], { files, env, ...options } = {}) {
  const model = await startProvider("openrouter", script);
  const world = await createWorld({
    files: { ...sampleProject, ...files },
    env: { ...model.env, T3_AGENT: undefined, ...env },
    ...options,
  });
  const path = (name) => join(world.repo.path, name);
  return {
    ...world,
    model,
    read: (name) => readFileSync(path(name), "utf8"),
    has: (name) => existsSync(path(name)),
    write: (changes) => writeFiles(world.repo.path, changes),
    /** The tool results in the latest request. */
    told: () => model.requests.at(-1).body.messages.flatMap(({ role, content }) => (role === "tool" ? content : [])),
  };
}
