import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { processes } from "../../src/adapters/process/processes.js";
import { credentialPaths } from "../../src/core/environment.js";
import { shellWord } from "../../src/core/text.js";
import { installSandbox, setUpSandbox, startListener } from "../support/sandbox.js";
import { writeFiles } from "../support/scratch.js";

beforeAll(installSandbox);

describe("probe", () => {
  test("names the sandbox", async () => {
    const { sandbox } = await setUpSandbox();
    expect(await sandbox().probe()).toBe(process.platform === "linux" ? "bubblewrap" : "Seatbelt");
  });

  test.runIf(process.platform === "linux").each([
    ["absent", {}, "apt install bubblewrap"],
    ["refused by the kernel", { bwrap: "#!/bin/sh\necho No permissions >&2; exit 1" }, "user namespaces"],
  ])("gives the next step when bubblewrap is %s", async (_, programs, next) => {
    const { sandbox, scratch } = await setUpSandbox();
    rmSync(join(scratch.bin, "bwrap"));
    writeFiles(scratch.bin, programs);
    scratch.env.PATH = scratch.bin;
    await expect(sandbox().probe()).rejects.toMatchObject({
      problems: [{ code: "sandbox_unavailable", next: expect.stringContaining(next) }],
    });
  });
});

describe("files", () => {
  test("only the worktree, the cache and a private temporary folder are written", async () => {
    const { sh, scratch, repo, cacheDir, read } = await setUpSandbox();
    const outside = [scratch.dir, scratch.home, scratch.bin, scratch.env.TMPDIR, repo].map((at) => join(at, "written"));
    const { stdout } = await sh(`touch ${outside.join(" ")} ${cacheDir}/kept; echo yes > own
      file=$(mktemp) && echo temporary > $file && cat $file && echo $file`);
    const [content, file] = stdout.split("\n");
    expect([read("own"), content]).toEqual(["yes\n", "temporary"]);
    expect([...outside, file, join(cacheDir, "kept")].filter(existsSync)).toEqual([join(cacheDir, "kept")]);
  });

  test("a worktree that is not writable can still be read", async () => {
    const { sh, listing } = await setUpSandbox();
    expect((await sh("cat README.md; touch new", { writable: [] })).stdout).toBe("# Project\n");
    expect(listing()).toEqual([".git", "README.md"]);
  });

  test.each(["home/store", "home/odd (1) 'é' *", "worktree/deep/private"])("%j can be hidden", async (name) => {
    const { sh, scratch, cwd } = await setUpSandbox();
    const folder = join(scratch.dir, name);
    const token = join(folder, "token");
    writeFiles(folder, { token: "secret" });
    writeFiles(scratch.home, { ".netrc": "secret", "dotfiles/bashrc": "secret", open: "in plain view" });
    symlinkSync("dotfiles/bashrc", join(scratch.home, ".bashrc"));
    symlinkSync(token, join(cwd, "link"));

    const script = `cat ${shellWord(token)} link ~/.netrc ~/.bashrc ~/open; echo changed > ${shellWord(token)}`;
    const { stdout, code } = await sh(script, { hidden: [folder, ...credentialPaths(scratch.home, {})] });

    expect(stdout).toBe("in plain view");
    expect(code).not.toBe(0);
    expect(readFileSync(token, "utf8")).toBe("secret");
    expect(existsSync(join(scratch.home, ".ssh"))).toBe(false);
  });

  test("the worktree and the cache may lie inside a hidden folder, named through a link", async () => {
    const { sh, scratch } = await setUpSandbox();
    writeFiles(scratch.home, { "store/db": "secret", "store/work/a": "visible" });
    const store = join(scratch.dir, "link");
    symlinkSync("home/store", store);
    const [cwd, cacheDir] = [join(store, "work"), join(store, "caches/project")];

    const script = 'cat ../db a; touch b && mkdir -p "$npm_config_cache"';
    const exit = await sh(script, { launch: { cwd }, writable: [cwd], cacheDir, hidden: [store] });

    expect(exit).toMatchObject({ code: 0, stdout: "visible" });
    expect([join(cwd, "b"), join(cacheDir, "npm")].every(existsSync)).toBe(true);
  });

  test("a link left in the worktree opens nothing", async () => {
    const { sh, scratch, cwd } = await setUpSandbox();
    writeFiles(scratch.home, { "store/inner/db": "secret" });
    const link = join(cwd, "link");
    symlinkSync(join(scratch.home, "store/inner"), link);
    const changes = { writable: [cwd, link], readOnly: [link], hidden: [join(scratch.home, "store")] };
    expect((await sh("cat link/db; echo ran", changes)).stdout).toBe("ran\n");
  });

  test("git reads a linked worktree, and its metadata cannot be changed or moved aside", async () => {
    const { sh, scratch, repo } = await setUpSandbox();
    const cwd = join(scratch.dir, "ticket");
    const api = join(cwd, "api");
    scratch.git(repo, "worktree", "add", "--quiet", api);
    const changes = { launch: { cwd }, writable: [cwd], readOnly: [join(repo, ".git"), join(api, ".git")] };

    const looked = await sh("cd api; echo more >> README.md; git status --short && git diff", changes);
    await sh("git -C api commit -am Mine; echo changed > api/.git; rm -f api/.git; mv api moved", changes);

    expect(looked).toMatchObject({
      code: 0,
      stderr: "",
      stdout: expect.stringMatching(/^ M README.md\ndiff.*\+more/s),
    });
    expect(scratch.git(api, "log", "--format=%s")).toBe("Start the project");
  });

  test("the host's sockets are closed, except those that are named", async () => {
    const { sh, scratch } = await setUpSandbox();
    const paths = [join(scratch.home, "agent.sock"), join(scratch.env.TMPDIR, "bus"), join(scratch.dir, "database")];
    const listeners = await Promise.all(paths.map((path) => startListener({ path })));
    const script = paths.map((path) => `curl --silent --unix-socket ${path} http://localhost/`).join("\n");
    await sh(script, { sockets: [paths[2]] });
    expect(listeners.map(({ visits }) => visits)).toEqual([[], [], ["/"]]);
  });
});

describe.each([
  ["with no network", {}],
  ["with a bridge", { allowedHosts: ["registry.invalid"] }],
])("a command %s", (_, network) => {
  test("keeps its arguments, variables, streams and exit code", async () => {
    const { sh, scratch } = await setUpSandbox();
    const odd = 'it\'s $(odd)\n"é"';
    const args = ["-c", 'cat; printf %s "$0$ODD" >&2; exit 7', odd];
    const launch = { args, input: "typed", env: { ...scratch.env, ODD: odd } };
    expect(await sh("", { ...network, launch })).toMatchObject({ code: 7, stdout: "typed", stderr: odd + odd });
    expect((await sh("kill -KILL $$", network)).code).toBe(137);
    expect((await sh("", { ...network, launch: { program: "absent" } })).code).toBe(127);
  });

  test("has its variables take effect only inside", async () => {
    const { sh, scratch, cwd, read } = await setUpSandbox();
    writeFiles(cwd, { "preload.cjs": 'require("fs").appendFileSync("loads", process.argv.at(-1) + "\\n")' });
    const env = { ...scratch.env, NODE_OPTIONS: "--require ./preload.cjs" };
    await sh("node -e 0 command", { ...network, launch: { env } });
    expect(read("loads")).toBe("command\n");
  });

  test("cannot see the host's processes", async () => {
    const { sh } = await setUpSandbox();
    const { stdout } = await sh(`kill -0 $$ && echo own; kill -0 ${process.pid} && echo host`, network);
    expect(stdout).toBe("own\n");
  });

  test("reaches its own servers, and not the host's", async () => {
    const { sh, cwd } = await setUpSandbox();
    const host = await startListener();
    writeFiles(cwd, {
      "own.cjs": `const server = require("http").createServer((_, response) => response.end("own")).listen(0, "127.0.0.1", () => {
        const args = ["--silent", "http://localhost:" + server.address().port, "${host.url}"];
        require("child_process").spawn("curl", args, { stdio: "inherit" }).on("exit", () => process.exit());
      });`,
    });
    expect((await sh("node own.cjs", network)).stdout).toBe("own");
    expect(host.visits).toEqual([]);
  });

  test.runIf(process.platform === "linux")("outlives what detached it, and ends whole when killed", async () => {
    const { confine, scratch, cwd, untilExists } = await setUpSandbox();
    mkdirSync(join(cwd, "lock"));
    const launch = await confine("flock lock setsid sh -c 'sleep 1; touch running; sleep 100'", network);
    const starter = `const { program, args, cwd, env } = JSON.parse(process.argv[1]);
      const child = child_process.spawn(program, args, { cwd, env, detached: true, stdio: "ignore" });
      console.log(String(child.pid)); setTimeout(() => process.exit(), 500);`;
    const run = (program, ...args) => processes.capture({ program, args, cwd, env: scratch.env });
    const pid = Number((await run("node", "-e", starter, JSON.stringify(launch))).stdout);
    const isRunning = async () => (await run("flock", "--nonblock", "lock", "true")).code !== 0;
    await untilExists("running");
    expect(await isRunning()).toBe(true);

    process.kill(pid, "SIGKILL");

    await expect.poll(isRunning, { timeout: 20_000 }).toBe(false);
  });
});

test("a bridged command gets time to stop", async () => {
  const { sh, untilExists, read } = await setUpSandbox();
  const abort = new AbortController();
  onTestFinished(() => abort.abort());
  const script = "trap 'sleep 0.1; echo tidy > stopped; exit' TERM; touch started; sleep 100 & wait";
  const running = sh(script, { allowedHosts: ["registry.invalid"], launch: { signal: abort.signal } });
  await untilExists("started");
  abort.abort();
  await expect(running).rejects.toThrow(/abort/);
  expect(read("stopped")).toBe("tidy\n");
});
