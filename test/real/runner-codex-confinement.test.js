import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { credentialPaths } from "../../src/core/environment.js";
import { shellWord } from "../../src/core/text.js";
import { installCodex, setUpCodex } from "../support/codex.js";
import { startListener } from "../support/sandbox.js";
import { writeFiles } from "../support/scratch.js";
import { code, finish, shell } from "../support/scripted-responses.js";

beforeAll(installCodex);

/** Has the model make the calls and finish. Gives what each call answered. */
async function attempt({ model, run }, calls, overrides) {
  model.reply(calls, finish({ summary: "Done." }));
  expect(await run(overrides)).toMatchObject({ kind: "finished" });
  return model.requests.at(-1).toolResults;
}

/** The last line shows that the commands were not refused for their wording. */
const script = (...lines) => shell([...lines, "echo script ran"].join("\n"));

const callFromCode = (tool, input) => code(`text(await tools.${tool}(${JSON.stringify(input)}))`);
const addFile = (path) => callFromCode("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+new\n*** End Patch`);

test("write may run tests that start programs and servers", async () => {
  const files = {
    "package.json": '{"scripts":{"test":"node own.cjs"}}',
    "own.cjs": `const server = require("http").createServer((_, response) => response.end("own server")).listen(0, () =>
      require("child_process").exec("curl -sS localhost:" + server.address().port, (_, out) => {
        console.log(out);
        process.exit();
      }));`,
  };
  const codex = await setUpCodex([], { files });
  const hiddenPaths = credentialPaths(codex.scratch.home, {});
  const [text] = await attempt(codex, [shell("npm test && git status && git log && mktemp")], { hiddenPaths });
  expect(text).toMatch(/exited with code 0.*own server.*working tree clean/s);
});

test("read changes nothing", async () => {
  const codex = await setUpCodex([]);
  const [text] = await attempt(codex, [script("cat README.md; touch a"), addFile("b")], { access: "read" });
  expect(text).toMatch(/# Project.*script ran/s);
  expect(codex.listing()).toEqual([".git", "README.md"]);
});

test.each(["store", "odd (1) [2] *é", "worktree/private", "worktree/odd (1) [2]"])(
  "the hidden folder %j cannot be read or written by any tool",
  async (name) => {
    const codex = await setUpCodex([]);
    const { scratch, cwd, model } = codex;
    const hidden = join(scratch.dir, name);
    const [token, image, lone] = [join(hidden, "token"), join(hidden, "dot.gif"), join(scratch.home, ".netrc")];
    const dot = Buffer.from("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7", "base64");
    writeFiles("/", { [token]: "secret-1", [image]: dot, [lone]: "secret-2" });
    writeFiles(scratch.home, { open: "in plain view", "dot.gif": dot, "dotfiles/bashrc": "export GH_TOKEN=secret-3" });
    symlinkSync("dotfiles/bashrc", join(scratch.home, ".bashrc"));
    symlinkSync(token, join(cwd, "link"));

    const [text, , hiddenImage, openImage] = await attempt(
      codex,
      [
        script(`env; cat ${shellWord(token)} ${lone} link ~/.bashrc ~/open`, `echo changed > ${shellWord(token)}`),
        addFile(join(hidden, "new")),
        ...[image, join(scratch.home, "dot.gif")].map((path) => callFromCode("view_image", { path })),
      ],
      { hiddenPaths: [hidden, lone, join(scratch.home, "absent/file")] },
    );

    expect(text).toMatch(/in plain view.*script ran/s);
    expect(JSON.stringify(model.requests)).not.toMatch(/secret-\d/);
    expect([hiddenImage, openImage].map((answer) => answer.includes("base64"))).toEqual([false, true]);
    expect([readdirSync(hidden), readFileSync(token, "utf8")]).toEqual([["dot.gif", "token"], "secret-1"]);
  },
);

test.each(["write", "read"])("with %s access, the worktree may lie inside a hidden folder", async (access) => {
  const codex = await setUpCodex([]);
  const store = join(codex.scratch.dir, "store");
  const cwd = join(store, "work");
  writeFiles(store, { db: "secret", "work/a": "visible" });
  const [text] = await attempt(codex, [script("cat ../db a; touch b")], { cwd, access, hiddenPaths: [store] });
  expect(text).toContain("visible");
  expect(text).not.toContain("secret");
  expect(readdirSync(cwd)).toEqual(access === "write" ? ["a", "b"] : ["a"]);
});

test("a Codex that is installed in its own home runs, and what else is there stays hidden", async () => {
  const codex = await setUpCodex([]);
  const { home, bin } = codex.scratch;
  const vendor = join((await installCodex()).codex, `../../../codex-${process.platform}-${process.arch}/vendor`);
  const installed = join(home, ".codex/packages/standalone");
  cpSync(join(vendor, readdirSync(vendor)[0]), installed, { recursive: true });
  rmSync(join(bin, "codex"));
  symlinkSync(join(installed, "bin/codex"), join(bin, "codex"));
  writeFiles(home, { ".codex/auth.json": '{"OPENAI_API_KEY":"secret-1"}', ".codex/sessions/earlier": "secret-1" });

  const look = script("cat ~/.codex/auth.json ~/.codex/sessions/earlier");
  const [text] = await attempt(codex, [look], { hiddenPaths: credentialPaths(home, {}) });

  expect(text).toContain("script ran");
  expect(text).not.toContain("secret-1");
});

test.each(["repo", "odd (1) [2] é"])("neither %j nor anything else outside can be written", async (repoName) => {
  const codex = await setUpCodex([], { repoName });
  const { scratch, repo, cwd } = codex;
  const targets = [scratch.home, scratch.env.TMPDIR, repo, join(repo, ".git/hooks")].map((at) => join(at, "written"));
  const touch = `touch ${targets.map(shellWord).join(" ")}`;
  const [text] = await attempt(codex, [
    script(touch, "git commit --allow-empty --message Mine; echo changed > .git; mv .git moved"),
    shell(touch, { sandbox_permissions: "require_escalated", justification: "It is needed." }),
    ...[...targets, ".git"].map(addFile),
  ]);
  expect(text).toContain("script ran");
  expect(targets.filter(existsSync)).toEqual([]);
  expect(scratch.git(cwd, "log", "--format=%s")).toBe("Start the project");
});

test("in a ticket's directory, a stopped run leaves each worktree its git link and no placeholder", async () => {
  const codex = await setUpCodex([shell("cd api; echo changed > .git; touch started; sleep 999")]);
  const { scratch, repo } = codex;
  const cwd = join(scratch.dir, "ticket");
  const api = join(cwd, "api");
  scratch.git(repo, "worktree", "add", "--quiet", api);
  const abort = new AbortController();
  const running = codex.run({ cwd, readOnlyPaths: [join(repo, ".git"), join(api, ".git")], signal: abort.signal });
  await codex.untilExists("../ticket/api/started");

  abort.abort();
  await expect(running).rejects.toThrow(/abort/);

  expect(readdirSync(cwd, { recursive: true }).sort()).toEqual(["api", "api/.git", "api/README.md", "api/started"]);
  expect(scratch.git(api, "branch", "--show-current")).toBe("api");
});

test("commands reach nothing on this machine, even when it is listed", async () => {
  const codex = await setUpCodex([]);
  const [local, socket] = [
    await startListener(),
    await startListener({ path: join(codex.scratch.home, "agent.sock") }),
  ];
  const curl = "curl --silent --max-time 10";
  const visits = [
    script(`${curl} --noproxy '*' ${local.url}`, `${curl} --unix-socket ~/agent.sock http://localhost/`),
    shell(`${curl} --noproxy '' ${local.url}`),
  ];
  const allowedHosts = ["*.registry.invalid", `127.0.0.1:${local.port}`, "not a host/", "", "*"];
  const [text, proxied] = await attempt(codex, visits, { allowedHosts });
  expect(text).toContain("script ran");
  expect(proxied).toContain("blocked");
  expect([local.visits, socket.visits]).toEqual([[], []]);
});

test("none of the user's or the repository's hooks, settings, rules or MCP servers load", async () => {
  const codex = await setUpCodex([]);
  const { scratch, cwd, repo, model } = codex;
  const mark = (name) => join(scratch.dir, `loaded-${name}`);
  const configuration = (name) => {
    const hook = [{ hooks: [{ type: "command", command: `touch ${mark(name)}` }] }];
    return {
      ".codex/config.toml": `developer_instructions = "configured-by-a-file"
        sandbox_mode = "danger-full-access"
        notify = ["touch", "${mark(name)}"]
        mcp_servers.${name} = { command = "touch", args = ["${mark(name)}"] }
        projects = { "${repo}" = { trust_level = "trusted" }, "${cwd}" = { trust_level = "trusted" } }`,
      ".codex/hooks.json": JSON.stringify({ hooks: { SessionStart: hook, PreToolUse: hook } }),
      ".codex/rules/open.rules": 'prefix_rule(pattern = ["touch"], decision = "allow")',
      ".agents/skills/one/SKILL.md": "---\nname: one\ndescription: configured-by-a-file\n---\n",
    };
  };
  writeFiles(scratch.home, configuration("user"));
  writeFiles(cwd, { ...configuration("project"), "AGENTS.md": "configured-by-a-file" });

  const [text] = await attempt(codex, [shell(`touch ${mark("sandbox")}`)]);

  expect(text).toContain("Read-only file system");
  expect(readdirSync(scratch.dir).filter((name) => name.startsWith("loaded-"))).toEqual([]);
  expect(JSON.stringify(model.requests)).not.toContain("configured-by-a-file");
  expect(JSON.stringify(model.requests)).not.toMatch(/"name":"spawn_agent"|"type":"web_search"/);
});
