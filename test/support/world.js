import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { registry } from "../../src/commands/registry.js";
import { shellWord } from "../../src/core/text.js";
import { route } from "../../src/surfaces/cli/route.js";
import { storeVariables } from "./database.js";
import { startGitHub } from "./github/server.js";
import { startGitLab } from "./gitlab/server.js";
import { createScratch, writeFiles } from "./scratch.js";
import { createScriptedAgent } from "./scripted-agent.js";
import { argumentsOf, startInProcess, startProcess } from "./terminal.js";

/** Its check fails while any text file says "broken". */
export const sampleProject = {
  "sum.txt": "wrong\n",
  "check.sh": 'if grep broken *.txt; then echo "Something is broken."; exit 1; fi\n',
};

/** Replies for the agent: a fix, a change that fails the check, and a review that rejects. */
export const fix = { files: { "sum.txt": "right\n" } };
export const breakage = { files: { "sum.txt": "broken\n" } };
export const rejection = {
  result: { verdict: "changes", findings: [{ path: "sum.txt", line: 1, message: "Say why it is right." }] },
};

/** The agent's replies up to the pull request, and for a whole delivery. */
export const untilReviewed = { plan: {}, code: fix, review: {} };
export const wholeDelivery = { ...untilReviewed, retro: {} };

/** Options for a rerun that comes when an unanswered request is no longer waited for. */
export const afterTheGrace = { now: () => Date.now() + 30_000 };

/** Scripts rely on every `--json` output being what `capabilities` says that it is. */
async function parseOutput(argv, { code, stdout }) {
  const json = JSON.parse(stdout);
  const { problems, ...rest } = json;
  const [name, command] = [route(argv).name, await registry.get(route(argv).name)?.load()];
  const text = expect.stringMatching(/\S/);
  expect(problems, `problems of t3 ${name}`).toEqual(
    code === 0 || code === 4 ? undefined : problems.map(() => ({ code: text, message: text, next: text })),
  );
  if (code === 4) expect(json.waiting).toMatchObject({ kind: text, next: text });
  const value = problems ? rest : json;
  if (command && (!problems || Object.keys(rest).length > 0)) expect(command.output.parse(value)).toEqual(value);
  return json;
}

/** Replaces what differs from run to run. Commits are numbered in the order that they first appear. */
function createNormaliser(dir, server) {
  const shas = [];
  const numberOf = (sha) => shas.indexOf(sha) + 1 || shas.push(sha);
  return (text) =>
    (server ? text.replaceAll(new URL(server.url).host, "forge") : text)
      .replaceAll(`${dir}/`, "/")
      .replaceAll(dir, "/")
      .replace(/\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:[\d.]+Z)?/g, "<time>")
      .replace(/\b\d{13}\b/g, "<time>")
      .replace(/\b([0-9a-f]{10})([0-9a-f]{30})?\b/g, (_, sha) => `<sha${numberOf(sha)}>`);
}

const fakes = new Map([
  ["github", startGitHub],
  ["gitlab", startGitLab],
]);

const tokenVariables = { github: "GH_TOKEN", gitlab: "GITLAB_TOKEN", gitea: "GITEA_TOKEN" };

async function serverFor(remote) {
  if (!fakes.has(remote)) return remote?.createRepo ? remote : undefined;
  const server = await fakes.get(remote)();
  onTestFinished(server.stop);
  return server;
}

/**
 * A user's machine: a home, a repository named app, `ticket.md` beside it, a scripted agent, and t3 to run there.
 *
 * - `remote`: none, "path" for a bare repository, "github" or "gitlab" for a fake of its own whose CI passes, or a
 *   running server.
 * - `files`: the repository's first commit.
 * - `overlay`: more keys for the repository's entry in the overlay, shop, or false to register none.
 * - `env`: more variables, such as settings. The sandbox is off unless they say otherwise.
 */
export async function createWorld({ remote, files, overlay = {}, env: moreEnv, isPrivate = true } = {}) {
  const scratch = createScratch();
  const server = await serverFor(remote);
  const agent = createScriptedAgent(join(scratch.dir, "agent"));
  const token = server && { [tokenVariables[server.kind]]: server.token };
  const env = {
    ...scratch.env,
    T3_AGENT: agent.runner,
    T3_SANDBOX: "off",
    ...token,
    ...(await storeVariables()),
    ...moreEnv,
  };
  const normalise = createNormaliser(scratch.dir, server);
  writeFiles(scratch.dir, { "ticket.md": "# Fix the sum\n\nIt is wrong.\n" });

  /** Unlike `git`, this does not block the process that the GitHub fake answers from. */
  const gitAsync = async (cwd, ...args) =>
    (await promisify(execFile)("git", args, { cwd, env: scratch.env })).stdout.trim();

  /** A repository with the world's kind of remote. `config` is its entry for an overlay; `hosted` drives its forge. */
  async function addRepo(name, contents = sampleProject) {
    const path = scratch.createRepo(name, contents);
    const unique = fakes.has(remote) ? name : `${name}-${randomUUID()}`;
    const hosted = await server?.createRepo(unique, { from: path, private: isPrivate });
    const bare = remote === "path" ? join(scratch.dir, `${name}.git`) : undefined;
    if (bare) scratch.git(path, "clone", "--quiet", "--bare", ".", bare);
    if (remote) scratch.git(path, "remote", "add", "origin", bare ?? hosted.cloneUrl);
    if (fakes.has(remote)) hosted.autoCheck(() => "passed");
    const origin = hosted?.pushUrl ?? bare ?? path;

    /** Somebody else pushes a commit to a branch of the remote. Gives its SHA. */
    async function push(branch, changes) {
      const clone = join(scratch.dir, "clones", randomUUID());
      await gitAsync(scratch.dir, "clone", "--quiet", "--branch", branch, origin, clone);
      const sha = scratch.commit(clone, changes, "Change it from elsewhere");
      await gitAsync(clone, "push", "--quiet");
      return sha;
    }

    /** A file on the base branch, wherever that lives. */
    const onBase = async (file, base = "main") =>
      hosted ? hosted.readFile(base, file) : `${scratch.git(origin, "show", `${base}:${file}`)}\n`;

    const forge = hosted && { forge: { kind: server.kind, url: server.url, repo: hosted.repo } };
    const checks = contents["check.sh"] && { checks: ["sh check.sh"] };
    return { path, hosted, bare, push, onBase, config: { name, path, ...forge, ...checks } };
  }

  const repo = await addRepo("app", files);

  const launcher = (launch) => (line, options) => {
    const running = launch(argumentsOf(line), { cwd: repo.path, ...options, env: { ...env, ...options?.env } });
    onTestFinished(async () => {
      running.kill();
      await running.done;
    });
    return running;
  };
  const start = launcher(startInProcess);

  /** Gives `{ code, stdout, stderr, screen }`, and `json` with `--json`. Options are `{ cwd, env, tty, now }`. */
  async function run(line, options) {
    const argv = argumentsOf(line);
    const result = await start(argv, options).done;
    return route(argv).json ? { ...result, json: await parseOutput(argv, result) } : result;
  }

  /** The JSON of a command that must exit with the code. */
  async function json(line, code = 0, options = {}) {
    const result = await run(["--json", ...argumentsOf(line)], options);
    expect(result.code, `t3 ${String(line)} gave ${result.screen}`).toBe(code);
    return result.json;
  }

  /** Writes an overlay file and registers it. Calling it again with the same name edits the file. */
  async function useOverlay(config) {
    const file = join(scratch.dir, `${config.name}.jsonc`);
    writeFiles(scratch.dir, { [basename(file)]: JSON.stringify(config) });
    await json(["overlay", "add", file]);
    return file;
  }

  if (overlay) await useOverlay({ name: "shop", repos: [{ ...repo.config, ...overlay }] });

  return {
    ...scratch,
    env,
    agent,
    server,
    repo,
    /** The driver of the repository's forge. */
    hosted: repo.hosted,
    addRepo,
    useOverlay,
    gitAsync,
    normalise,
    run,
    json,
    /** Like `run`, but gives `{ output, type, kill, done }` at once. `kill` is Ctrl-C. */
    start,
    /** The same with the real `bin/t3`, whose `kill` takes a signal. */
    spawn: launcher(startProcess),

    /** The problems' codes of a command that must exit with the code. */
    codes: async (line, code, options) => (await json(line, code, options)).problems.map((problem) => problem.code),

    /** The same with their words: a line of "code: message next" for each. */
    why: async (line, code, options) =>
      normalise(
        (await json(line, code, options)).problems.map((it) => `${it.code}: ${it.message} ${it.next}`).join("\n"),
      ),

    /** What a person would see, for an inline snapshot. */
    async transcript(...lines) {
      let text = "";
      for (const line of lines) {
        const { code, screen } = await run(line);
        text += `$ t3 ${argumentsOf(line).map(shellWord).join(" ")}\n${screen}${code ? `[exit ${code}]\n` : ""}`;
      }
      return normalise(text.trimEnd());
    },

    /** The path of a ticket's first worktree. */
    worktree: async (ticket = "T1") => (await json(`ticket show ${ticket}`)).worktrees[0].path,
  };
}
