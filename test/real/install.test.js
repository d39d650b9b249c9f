import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { pickVariables } from "../../src/core/environment.js";
import { installFromConda, unprivileged } from "../support/conda.js";
import { createScratch, projectRoot } from "../support/scratch.js";

const run = promisify(execFile);

const shared = createScratch({ cleanUp: afterAll });
const repository = join(shared.dir, "teatree");
const tarball = join(shared.dir, `teatree-${manifest.version}.tgz`);

/** How this machine's npm reaches its registry, and nothing else of its configuration. */
const registryAccess = {
  ...pickVariables(process.env, (name) => /^((https?|no)_proxy|NODE_EXTRA_CA_CERTS)$/i.test(name)),
  npm_config_cache: join(shared.dir, "npm-cache"),
  npm_config_audit: "false",
};

beforeAll(async () => {
  registryAccess.npm_config_registry = (await run("npm", ["config", "get", "registry"])).stdout.trim();
  // The files as they are now, so that an uncommitted change is tested too.
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  for (const file of (await run("git", listing, { cwd: projectRoot })).stdout.split("\0")) {
    if (file && fs.existsSync(join(projectRoot, file))) fs.cpSync(join(projectRoot, file), join(repository, file));
  }
  shared.git(repository, "init", "--quiet");
  shared.commit(repository, {});
  await run("npm", ["pack", "--pack-destination", shared.dir], { cwd: repository, env: shared.env });
});

/** A new user, with one version of Node and the npm that comes with it. */
async function createUser(nodeVersion) {
  const scratch = createScratch();
  const prefix = join(scratch.dir, "prefix");
  const env = {
    ...scratch.env,
    PATH: [join(prefix, "bin"), await installFromConda("nodejs", nodeVersion), scratch.env.PATH].join(":"),
  };
  const shell = (command, options) => run("sh", ["-c", command], { cwd: scratch.home, env, ...options });
  expect((await shell("node --version")).stdout).toBe(`v${nodeVersion}\n`);

  const online = { ...env, ...registryAccess, npm_config_prefix: prefix };
  return {
    ...scratch,
    prefix,
    installed: join(prefix, "lib/node_modules/teatree"),
    shell,
    online,
    install: (...args) => run("npm", ["install", "--global", ...args], { cwd: scratch.home, env: online }),

    async expectDemo(program, options) {
      const demo = JSON.parse((await shell(`${program} demo --json`, options)).stdout);
      expect(demo).toMatchObject({ state: "delivered", pull_requests: [{ state: "merged" }] });
      expect(fs.readFileSync(join(demo.dir, "split-bill/src/split-bill.js"), "utf8")).toContain("total % people");
    },
  };
}

describe.each(["20.20.2", "24.16.0"])("on Node %s", (nodeVersion) => {
  test.each([
    ["the tarball", "on", tarball],
    ["the tarball", "off", tarball],
    ["a git URL", "on", `git+file://${repository}`],
    ["a git URL", "off", `git+file://${repository}`],
  ])("%s installs with scripts %s, compiles nothing and runs the demo", async (_name, scripts, source) => {
    const { install, installed, expectDemo } = await createUser(nodeVersion);
    const { stdout } = await install(source, "--foreground-scripts", `--ignore-scripts=${scripts === "off"}`);

    expect(stdout.includes("> node-gyp-build")).toBe(scripts === "on");
    const addon = fs.readdirSync(join(installed, "node_modules/@photostructure/sqlite"));
    expect(addon).toContain("prebuilds");
    expect(addon).not.toContain("build");
    expect(fs.lstatSync(installed).isSymbolicLink()).toBe(false);
    // Both are first starts, so they race to build.
    await Promise.all([expectDemo("t3"), expectDemo("teaagent")]);
  });

  test("a read-only installation runs from the user's cache, and follows a reinstall", async () => {
    const { dir, home, env, prefix, install, installed, shell, expectDemo } = await createUser(nodeVersion);
    const setWritable = (sign) => run("chmod", ["-R", `u${sign}w`, prefix]);
    await install(tarball);
    onTestFinished(() => setWritable("+"));
    await setWritable("-");
    // Root may write anywhere, so somebody else runs it.
    fs.chmodSync(dir, 0o755);
    for (const folder of [home, env.TMPDIR]) fs.chownSync(folder, unprivileged.uid, unprivileged.gid);

    await expectDemo("t3", unprivileged);
    expect(fs.existsSync(join(installed, "dist"))).toBe(false);
    const cache = join(home, ".cache/teatree", installed);
    const builtAt = () => fs.readdirSync(cache).map((name) => fs.statSync(join(cache, name)).mtimeMs);
    const first = builtAt();
    expect((await shell("teaagent --version", unprivileged)).stdout).toBe(`${manifest.version}\n`);
    expect(builtAt()).toEqual(first);

    await setWritable("+");
    await install(`git+file://${repository}`);
    await setWritable("-");
    await expectDemo("t3", unprivileged);
    expect(builtAt()).not.toEqual(first);
  });
});

test("the README's demo command works in a fresh clone", async () => {
  const { git, home, shell, online } = await createUser("20.20.2");
  git(home, "clone", "--quiet", repository, "clone");
  const [command] = /^.*bin\/t3 demo.*$/m.exec(fs.readFileSync(join(repository, "README.md"), "utf8"));
  const { stdout } = await shell(command, { cwd: join(home, "clone"), env: online });
  expect(stdout).toContain("T1 is delivered.");
  expect(git(join(home, "clone"), "status", "--porcelain")).toBe("");
});
