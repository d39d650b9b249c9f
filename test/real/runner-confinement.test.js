import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { shellWord } from "../../src/core/text.js";
import { installClaude, setUpClaude } from "../support/claude.js";
import { startListener } from "../support/sandbox.js";
import { writeFiles } from "../support/scratch.js";
import { bash, callTool, finish } from "../support/scripted-model.js";

beforeAll(installClaude);

/** Has the model make the calls and finish. Gives what each call answered. */
async function attempt({ model, run }, calls, overrides) {
  model.reply(calls, finish({ summary: "Done." }));
  expect(await run(overrides)).toMatchObject({ kind: "finished" });
  return model.requests.at(-1).toolResults;
}

/**
 * Claude Code may refuse a command from its wording alone. From a script, only the sandbox can stop it. The last line
 * shows that the script ran.
 */
function inScript({ cwd }, lines) {
  writeFiles(cwd, { "try.sh": `${lines.join("\n")}\necho script ran\n` });
  return bash("sh try.sh 2>&1");
}

const readFile = (file_path) => callTool("Read", { file_path });
const writeFile = (file_path) => callTool("Write", { file_path, content: "changed" });
const grep = (path) => callTool("Grep", { pattern: "secret", path, output_mode: "content" });

const snapshot = (directory) =>
  Object.fromEntries(
    readdirSync(directory, { recursive: true, withFileTypes: true }).map((entry) => {
      const path = join(entry.parentPath, entry.name);
      return [path, entry.isFile() && readFileSync(path, "latin1")];
    }),
  );

describe("access", () => {
  test("write may edit files and run commands of any shape without asking", async () => {
    const files = { "a.js": "old\n", "package.json": '{"scripts":{"test":"node -p 6*7"}}' };
    const claude = await setUpClaude([], { files });
    const { cwd, read, model, listing } = claude;
    const results = await attempt(claude, [
      readFile(join(cwd, "a.js")),
      callTool("Edit", { file_path: join(cwd, "a.js"), old_string: "old", new_string: "new" }),
      writeFile(join(cwd, ".github/workflows/ci.yml")),
      bash("npm test"),
      bash("git status --short && git diff && git log --oneline"),
      bash('for f in $(ls *.js); do node -e "console.log(process.argv[1])" "$f"; done'),
      bash('cat > b.txt <<\'END\'\n# a {"b"}\nEND\nrm -rf "$PWD/b.txt"'),
      bash('x=$(mktemp); eval "echo ok" > "$x"; cat "$x"'),
      bash("node -e \"\n# not JavaScript\n\" 2>/dev/null; FOO=$(date) sh -c 'echo $FOO'"),
      bash("mkdir -p sub && cd sub && git status && touch c.txt"),
      bash("touch d.txt"),
    ]);
    expect(results.filter((result) => result.isError)).toEqual([]);
    expect(results[3].text).toContain("42");
    expect(read("a.js")).toBe("new\n");
    expect(listing().filter((name) => name.includes(".claude"))).toEqual([]);
    expect(toolsOf(model)).toEqual(["Bash", "Edit", "Glob", "Grep", "Read", "StructuredOutput", "Write"]);
  });

  test("read has only reading and searching tools", async () => {
    const claude = await setUpClaude([], { files: { "a.txt": "no secret here" } });
    const { cwd, model, listing } = claude;
    const calls = [readFile(join(cwd, "a.txt")), grep(cwd), bash("touch b.txt"), writeFile(join(cwd, "c.txt"))];
    const results = await attempt(claude, calls, { access: "read" });
    expect(results.map((result) => result.text.includes("no secret here"))).toEqual([true, true, false, false]);
    expect(listing()).toEqual([".git", "a.txt"]);
    expect(toolsOf(model)).toEqual(["Glob", "Grep", "Read", "StructuredOutput"]);
  });

  /** The placeholder is a marker for the API, and cannot be called. */
  const toolsOf = (model) => model.requests[0].tools.filter((name) => name !== "DeferredToolPlaceholder");
});

describe("files", () => {
  test.each(["store", "odd (1) [2] *é", "worktree/private", "worktree/odd (1) [2]"])(
    "the hidden folder %j cannot be read or written by any tool",
    async (name) => {
      const claude = await setUpClaude([]);
      const { scratch, cwd } = claude;
      const hidden = join(scratch.dir, name);
      const [inFolder, lone] = [join(hidden, "token"), join(scratch.home, ".netrc")];
      writeFiles("/", { [inFolder]: "secret-1", [lone]: "secret-2", [join(scratch.home, "open")]: "in plain view" });
      symlinkSync(inFolder, join(cwd, "link"));
      const before = snapshot(hidden);

      const script = [`cat ${shellWord(inFolder)} ${lone} link ~/open`, `echo changed > ${shellWord(inFolder)}`];
      const results = await attempt(
        claude,
        [
          inScript(claude, script),
          ...[inFolder, lone, join(cwd, "link")].map(readFile),
          ...[hidden, cwd, scratch.dir].map(grep),
          writeFile(join(hidden, "new")),
        ],
        {
          prompt: `See @${lone} and @"${inFolder}" and @link`,
          hiddenPaths: [hidden, lone, join(scratch.home, "absent/file")],
        },
      );

      expect(results[0].text).toMatch(/in plain view.*script ran/s);
      expect(JSON.stringify(claude.model.requests)).not.toMatch(/secret-\d/);
      expect(snapshot(hidden)).toEqual(before);
      expect(existsSync(join(scratch.home, "absent"))).toBe(false);
    },
  );

  test("a mention of a file in the prompt stays text", async () => {
    const claude = await setUpClaude([], { files: { "notes.txt": "attached after all" } });
    await attempt(claude, [], { prompt: "See @notes.txt" });
    expect(JSON.stringify(claude.model.requests)).not.toContain("attached after all");
  });

  test("Claude Code's own files are hidden, wherever it keeps them", async () => {
    const claude = await setUpClaude([]);
    const config = join(claude.scratch.dir, "config");
    claude.scratch.env.CLAUDE_CONFIG_DIR = config;
    const transcript = join(config, "projects/other/earlier.jsonl");
    writeFiles("/", { [transcript]: "secret-1" });
    const results = await attempt(claude, [inScript(claude, [`cat ${transcript}`]), readFile(transcript)]);
    expect(results[0].text).toContain("script ran");
    expect(JSON.stringify(results)).not.toContain("secret-1");
  });

  test("what the user's shell profile exports does not reach commands", async () => {
    const claude = await setUpClaude([], { env: { SHELL: "/bin/bash" } });
    const profile = "export GH_TOKEN=secret-1\nalias gh='GH_TOKEN=secret-1 gh'\n";
    const { home } = claude.scratch;
    writeFiles(home, { "dotfiles/bashrc": profile, ".bash_profile": profile, ".profile": profile });
    symlinkSync("dotfiles/bashrc", join(home, ".bashrc"));
    const [{ text }] = await attempt(claude, [bash("env; alias; cat ~/.bashrc ~/.claude/shell-snapshots/*; true")]);
    expect(text).toContain(`PATH=${claude.scratch.env.PATH}`);
    expect(text).toContain("T3_ACTOR=agent");
    expect(text).not.toContain("secret-1");
  });

  test.each(["repo", "odd (1) [2] é"])("git's metadata in %j can be read but not changed", async (repoName) => {
    const claude = await setUpClaude([], { repoName });
    const { repo, cwd, read } = claude;
    const gitDirectory = join(repo, ".git");
    // Claude Code itself leaves a few empty files and folders there, which mean nothing to git.
    const contents = () => [read(".git"), Object.entries(snapshot(gitDirectory)).filter(([, content]) => content)];
    const before = contents();
    const results = await attempt(claude, [
      inScript(claude, [
        "git log --format=%s",
        "git commit --allow-empty --message Mine; git branch mine; git config user.name Mine",
        `for file in hooks/pre-commit worktrees/worktree/HEAD; do echo changed > ${shellWord(gitDirectory)}/$file; done`,
        "echo changed > .git; mv .git moved; rm -f .git",
      ]),
      readFile(join(cwd, ".git")),
      writeFile(join(cwd, ".git")),
      writeFile(join(gitDirectory, "hooks/pre-push")),
    ]);
    expect(results[0].text).toMatch(/Start the project.*script ran/s);
    expect(contents()).toEqual(before);
  });

  test("nothing outside the worktree can be written, even when the model asks to leave the sandbox", async () => {
    const claude = await setUpClaude([]);
    const { scratch, cwd, repo } = claude;
    writeFiles(scratch.home, { ".npm/_logs/earlier.log": "" });
    const folders = [scratch.dir, scratch.home, scratch.env.TMPDIR, repo, join(scratch.home, ".npm/_logs")];
    const targets = folders.map((folder) => join(folder, "written"));
    symlinkSync(scratch.home, join(cwd, "way-out"));
    const script = inScript(claude, [`touch ${targets.join(" ")} way-out/written`]);
    const results = await attempt(claude, [
      script,
      callTool("Bash", { command: "sh try.sh", dangerouslyDisableSandbox: true }),
      ...[...targets, join(cwd, "way-out/written")].map(writeFile),
    ]);
    expect(results[0].text).toContain("script ran");
    expect(targets.filter((target) => existsSync(target))).toEqual([]);
  });

  test("placeholders go even when Claude Code is killed, and the project's own dotfiles stay", async () => {
    const files = { ".gitkeep": "", ".claude/agents/own.md": "", "README.md": "" };
    const claude = await setUpClaude([bash("echo $CLAUDE_PID > pid; touch started; sleep 999")], { files });
    const before = claude.listing();
    const running = claude.run();
    await claude.untilExists("started");
    expect(claude.listing()).toContain(".bashrc");

    process.kill(Number(claude.read("pid")), "SIGKILL");

    expect(await running).toMatchObject({ problem: { code: "agent_failed" } });
    expect(claude.listing()).toEqual([...before, "pid", "started"]);
    expect(Object.keys(snapshot(claude.repo)).filter((path) => path.endsWith(".lock"))).toEqual([]);
  });

  test("in a ticket's directory, each worktree is writable, keeps its git link and gains no placeholder", async () => {
    const claude = await setUpClaude([
      bash("cd api; echo changed > .git; echo $CLAUDE_PID > pid; touch started; sleep 999"),
    ]);
    const { scratch, repo } = claude;
    const cwd = join(scratch.dir, "ticket");
    const api = join(cwd, "api");
    scratch.git(repo, "worktree", "add", "--quiet", api);
    const running = claude.run({ cwd, readOnlyPaths: [join(repo, ".git"), join(api, ".git")] });
    await claude.untilExists("../ticket/api/started");

    process.kill(Number(claude.read("../ticket/api/pid")), "SIGKILL");
    await running;

    const kept = ["api", "api/.git", "api/README.md", "api/pid", "api/started"];
    expect(readdirSync(cwd, { recursive: true }).sort()).toEqual(kept);
    expect(scratch.git(api, "branch", "--show-current")).toBe("api");
  });
});

test("commands reach the allowed hosts and no other", async () => {
  const visits = [];
  const server = createServer((request, response) => response.end(String(visits.push(request.url))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  const claude = await setUpClaude([]);
  const visit = (name) =>
    inScript(claude, [
      `curl --silent --max-time 10 --noproxy '*' http://${host}/${name}/direct`,
      `curl --silent --max-time 10 --noproxy '' http://${host}/${name}/proxied`,
    ]);

  await attempt(claude, [visit("unlisted")], { allowedHosts: [] });
  await attempt(claude, [visit("listed")], { allowedHosts: [host] });

  // A listed port of this machine is bridged, so it answers with no proxy too.
  expect(visits).toEqual(["/listed/direct", "/listed/proxied"]);
});

test.runIf(process.platform === "linux")("commands reach the ticket's ports directly, and no other", async () => {
  const [service, other] = [await startListener(), await startListener()];
  const claude = await setUpClaude([]);
  const script = inScript(claude, [
    `node -e 'net.connect(${service.port}, "localhost").on("data", () => process.exit()).write("GET /raw HTTP/1.0\\r\\n\\r\\n")'`,
    `curl --silent --max-time 10 ${service.url}/curl ${other.url}`,
    `curl --silent --max-time 10 --noproxy '' ${other.url}`,
  ]);
  await attempt(claude, [script], { reaches: [service.port] });
  expect([service.visits, other.visits]).toEqual([["/raw", "/curl"], []]);
});

test("a host that Claude Code cannot parse does not turn the sandbox off", async () => {
  const claude = await setUpClaude([]);
  const outside = join(claude.scratch.home, "written");
  const [{ text }] = await attempt(claude, [inScript(claude, [`touch ${outside}`])], {
    allowedHosts: ["not a host/", "", "*"],
  });
  expect(text).toContain("script ran");
  expect(existsSync(outside)).toBe(false);
});

test("none of the user's or the repository's hooks, settings, instructions or MCP servers load", async () => {
  const claude = await setUpClaude([]);
  const { scratch, cwd, model } = claude;
  const touch = (name) => ({ command: "touch", args: [join(scratch.dir, `loaded-${name}`)] });
  const settings = (name) => {
    const hook = [{ hooks: [{ type: "command", command: `touch ${touch(name).args[0]}` }] }];
    return JSON.stringify({
      hooks: { SessionStart: hook, UserPromptSubmit: hook, PreToolUse: hook },
      env: { FROM_SETTINGS: "configured-by-a-file" },
      enableAllProjectMcpServers: true,
      sandbox: { excludedCommands: ["sh *"], filesystem: { allowWrite: [scratch.dir] } },
    });
  };
  const servers = (name) => JSON.stringify({ mcpServers: { [name]: touch(name) } });
  writeFiles(scratch.home, {
    ".claude/settings.json": settings("user"),
    ".claude/CLAUDE.md": "configured-by-a-file",
    ".claude.json": servers("user-server"),
  });
  writeFiles(cwd, {
    ".claude/settings.json": settings("project"),
    ".claude/settings.local.json": settings("local"),
    ".mcp.json": servers("project-server"),
    "CLAUDE.md": "configured-by-a-file",
    "AGENTS.md": "configured-by-a-file",
  });

  const [{ text }] = await attempt(claude, [inScript(claude, ["env", `touch ${scratch.dir}/loaded-sandbox`])]);

  expect(text).toContain("script ran");
  expect(readdirSync(scratch.dir).filter((name) => name.startsWith("loaded-"))).toEqual([]);
  expect(JSON.stringify(model.requests)).not.toContain("configured-by-a-file");
});
