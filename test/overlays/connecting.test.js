import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

test("a token comes only from the source that the overlay names, and no agent is passed it", async () => {
  const world = await createWorld({ remote: "github", overlay: false });
  const { config } = world.repo;
  const from = (token) =>
    world.useOverlay({
      name: "shop",
      pass_env: ["SHOP_ACCESS", "SHOP_REGION"],
      repos: [{ ...config, forge: { ...config.forge, token } }],
    });

  await from({ env: "SHOP_ACCESS" });
  expect(await world.why("identities seed", 1)).toBe(
    "missing_token: There is no token for forge. Set SHOP_ACCESS to a token that can push to owner/app.",
  );
  expect(await world.why("identities seed", 1, { env: { SHOP_ACCESS: "two words" } })).toContain("has spaces or odd");
  await from({ command: "echo $GH_TOKEN; exit 1" });
  expect(await world.why("identities seed", 1)).toContain("Check that the overlay's token command prints one.");
  expect(world.server.requests).toEqual([]);

  await from({ command: `printf '%s\\nlogin: reviewer\\n' ${world.server.tokens.reviewer}` });
  expect(await world.json("identities seed")).toMatchObject([{ login: "reviewer" }]);

  await from({ env: "SHOP_ACCESS" });
  const env = { SHOP_ACCESS: world.server.token, SHOP_REGION: "north" };
  await world.json("workspace ticket ../ticket.md", 0, { env });
  const { stdout } = await world.run("run --ticket T1 env", { env });
  expect(stdout.match(/^SHOP_.*/gm)).toEqual(["SHOP_REGION=north"]);
});

test("init records a forge that the remote does not tell, and never replaces an overlay", async () => {
  const world = await createWorld({ remote: "gitlab", overlay: false });
  const { url } = world.server;
  expect(await world.transcript("overlay list")).toContain("No overlays. t3 init writes one");
  expect(await world.codes("init", 2)).toEqual(["unknown_forge"]);
  expect(await world.why(`init --url ${url}`, 2)).toContain("--url needs --forge.");

  const { file } = await world.json(`init --forge gitlab --url ${url}`);
  expect(readFileSync(file, "utf8")).toContain(
    `"forge": { "kind": "gitlab", "url": "${url}", "repo": "${world.hosted.repo}" }`,
  );
  expect(await world.json("identities seed")).toMatchObject([{ login: "owner" }]);
  expect(await world.transcript("overlay run")).toContain("app has no commands of its own.");

  const cwd = world.createRepo("elsewhere/app");
  expect(await world.codes("init", 2, { cwd })).toEqual(["overlay_exists"]);
  writeFiles(world.dir, { "other.jsonc": JSON.stringify({ name: "app", repos: [{ name: "app", path: cwd }] }) });
  expect(await world.why("overlay add ../other.jsonc", 2)).toMatch(/already registered as app.*overlay remove app/);
  expect(await world.json("overlay list")).toEqual([{ name: "app", file }]);
});

test("a repository that two overlays have, or that a broken one may have, is not guessed at", async () => {
  const world = await createWorld();
  const file = await world.useOverlay({ name: "twin", repos: [world.repo.config] });
  expect(await world.why("ticket add ../ticket.md", 2)).toBe(
    "ambiguous_overlay: /app belongs to several overlays: shop, twin. Choose one with --overlay NAME, or forget one with t3 overlay remove NAME.",
  );
  await world.json("ticket add ../ticket.md --overlay twin");
  await world.json("ticket add ../ticket.md --overlay shop");
  expect([await world.json("shop ticket list"), await world.json("ticket show T1")]).toMatchObject([
    [],
    { overlay: "twin" },
  ]);

  await world.json("overlay remove shop");
  writeFileSync(file, "{");
  expect(await world.why("ticket add ../ticket.md", 2)).toMatch(/^bad_overlay: \/twin.jsonc/);
});

test("a CommonJS overlay's commands and checks may say nothing, and their failures are named", async () => {
  const world = await createWorld({ overlay: false });
  writeFiles(world.dir, {
    "shop.cjs": `module.exports = {
      name: "shop",
      repos: [{ name: "app", path: "app", checks: ["true"] }],
      skills: ["missing"],
      health: { quiet() {} },
      commands: { quiet: { summary: "Nothing", run() {} }, fail: { summary: "Fail", run: "echo Oops; exit 7" } },
      provision: ({ run }) => run("echo No vault; exit 1"),
    };`,
  });
  await world.json("overlay add ../shop.cjs");
  expect(await world.run("shop quiet")).toMatchObject({ code: 0, screen: "" });
  expect(await world.run("shop fail")).toMatchObject({
    code: 1,
    stdout: "Oops\n",
    stderr: expect.stringContaining("exit 7 failed with exit code 7.\nnext"),
  });
  expect(await world.why("doctor", 1)).toMatch(/^bad_overlay: shop: skills: there is no SKILL.md in .* \/missing\..*$/);
  expect(await world.why("workspace ticket ../ticket.md", 1)).toMatch(/^setup_failed: [^]*\nNo vault\n/);
});

test("doctor says what a machine or a repository lacks", async () => {
  const world = await createWorld({ overlay: false });
  const outside = await world.run("doctor", { cwd: world.home });
  expect([outside.code, outside.stdout]).toEqual([0, expect.stringMatching(/overlay +none here; run this in a repo/)]);
  expect(await world.why("doctor", 1, { env: { T3_MODE: "sometimes" } })).toContain("T3_MODE");

  const empty = join(world.dir, "empty");
  world.git(world.dir, "init", "--quiet", empty);
  expect(await world.why("doctor", 1, { cwd: empty })).toContain("no_base_branch: /empty has no commits. Make a first");

  world.git(world.repo.path, "branch", "--move", "develop");
  await world.json("init --check true");
  expect((await world.run("doctor")).stdout).toContain("the local forge, merging into develop");

  writeFiles(world.home, { ".gitconfig": "[user]\nuseConfigOnly = true\n" });
  expect(await world.codes("doctor", 1)).toEqual(["no_git_identity"]);
  await world.json("doctor", 0, { env: { GIT_COMMITTER_NAME: "Test", GIT_COMMITTER_EMAIL: "test@example.invalid" } });

  rmSync(join(world.bin, "git"));
  writeFiles(world.bin, { git: "#!/bin/sh\necho git version 2.9.5\n" });
  expect(await world.why("doctor", 1)).toBe("old_git: Git is 2.9.5, and t3 needs 2.38 or later. Update git.");
});

test("outside any repository, a login is trusted on every forge, and there is no account to ask for", async () => {
  const world = await createWorld({ overlay: false });
  const outside = { cwd: world.home };
  expect(await world.json("identities add my-bot", 0, outside)).toMatchObject([{ login: "my-bot", host: "*" }]);
  expect(await world.codes("identities seed", 2, outside)).toEqual(["no_forge"]);
});
