import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createContext } from "../../src/compose.js";
import { loadNamedOverlay } from "../../src/workflows/projects/overlays.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { createWorld, wholeDelivery } from "../support/world.js";

const source = (keys, name = "shop", path = "../app") => `import { defineOverlay } from "teatree";
export default defineOverlay({ name: "${name}", repos: [{ name: "app", path: "${path}" }], ${keys} });`;

async function withModule(text, files) {
  const world = await createWorld({ overlay: false });
  writeFiles(join(world.dir, "shop"), { "overlay.ts": text, ...files });
  await world.json("overlay add ../shop");
  return world;
}

const typeCheck = (project) =>
  spawnSync(join(projectRoot, "node_modules/.bin/tsc"), ["--project", ".", "--pretty", "false"], {
    cwd: project,
    encoding: "utf8",
  });

describe("a TypeScript overlay", () => {
  test("has commands of its own, and an edit to a file that it imports counts at once", async () => {
    const commands = `commands: {
      greet: { summary: "Greet", run: (args: readonly string[]) => greeting + args.join("|") },
      words: { summary: "Print each word", run: "printf '%s\\\\n'" } }`;
    const world = await withModule(`import { greeting } from "./words.js";\n${source(commands)}`, {
      "words.ts": 'export const greeting: string = "Hello ";',
    });
    expect(await world.transcript("shop greet a --b", ["shop", "words", "$HOME; b", "c"], "shop gret", "overlay run"))
      .toMatchInlineSnapshot(`
        "$ t3 shop greet a --b
        Hello a|--b
        $ t3 shop words '$HOME; b' c
        $HOME; b
        c
        $ t3 shop gret
        ! error: There is no command gret.
        ! next: Did you mean greet? t3 --help lists t3's commands, and t3 shop --help the overlay's.
        [exit 2]
        $ t3 overlay run
        greet  Greet
        words  Print each word"
      `);
    for (const line of ["shop", "shop --help", "shop greet a --help"])
      expect((await world.run(line)).stdout).toBe("greet  Greet\nwords  Print each word\n");
    expect((await world.run("shop greet -- --help")).stdout).toBe("Hello --help\n");
    writeFiles(world.dir, { "shop/words.ts": 'export const greeting = "Bye ";' });
    expect((await world.run("shop greet a")).stdout).toBe("Bye a\n");
    expect(await world.codes("shop greet a", 3, { env: { T3_ACTOR: "agent" } })).toEqual(["not_permitted"]);
  });

  test("chooses repositories and provisions each worktree once", async () => {
    const world = await withModule(`import { defineOverlay } from "teatree";
      export default defineOverlay({
        name: "shop",
        repos: [{ name: "app", path: "../app" }, { name: "other", path: "../app", env: { WHO: "\${ticket.name}" } }],
        select_repos: ({ title }) => (title.includes("sum") ? ["other"] : undefined),
        provision: ({ repo, env, run }) => run(\`echo \${repo} \${env.WHO} >>made.txt\`),
      });`);
    await world.json("workspace ticket ../ticket.md");
    const { worktrees } = await world.json("workspace ticket T1");
    expect(worktrees).toMatchObject([{ repo: "other" }]);
    expect(readFileSync(join(worktrees[0].path, "made.txt"), "utf8")).toBe("other T1\n");
    await world.json("workspace clean T1");
  });

  test.each([
    ['provision() { throw new Error("No vault") }', "shop's provision failed: No vault"],
    ['select_repos: () => "app"', "shop's select_repos failed: it must return a list of names, or undefined"],
  ])("whose hook goes wrong is named: %s", async (hook, message) => {
    const world = await withModule(source(hook));
    expect((await world.json("workspace ticket ../ticket.md", 1)).problems).toMatchObject([{ message }]);
  });

  test("adds health checks to doctor", async () => {
    const health = `health: { vault: () => "open", disk: "echo plenty", vpn() { throw new Error("It is down") } }`;
    const { screen, code } = await (await withModule(source(health))).run("doctor");
    expect(code).toBe(1);
    for (const line of [/vault +open/, /disk +plenty/, /vpn failed: It is down/]) expect(screen).toMatch(line);
  });
});

describe("startoverlay", () => {
  test("writes one that delivers as it is, with its skill in the agent's prompt", async () => {
    const world = await createWorld({ overlay: false, env: { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" } });
    await world.json("startoverlay my-shop ../my-shop");
    expect((await world.run("my-shop hello")).stdout).toBe("Hello from my-shop.\n");
    world.agent.reply(wholeDelivery);
    expect(await world.json("my-shop deliver ../ticket.md --check true")).toMatchObject({ state: "delivered" });
    expect(world.agent.calls("code")[0].prompt).toContain("Follow the conventions of the code around your change.");
    expect(await world.codes("startoverlay other ../my-shop", 2)).toEqual(["folder_not_empty"]);
  });

  test("works outside a repository, and does not claim one that has an overlay", async () => {
    const world = await createWorld();
    await world.json("startoverlay outside ~/outside", 0, { cwd: world.home });
    await world.json("startoverlay inside ~/inside");
    for (const line of ["outside doctor", "inside doctor", "inside workspace ticket ../ticket.md"])
      await world.json(line);
    expect((await world.json("workspace ticket ../ticket.md")).dir).toContain("/shop/");
  });

  test("writes one that type-checks, until it has a mistake", async () => {
    const world = await createWorld({ overlay: false });
    await world.json("startoverlay shop ../shop");
    expect(typeCheck(join(world.dir, "shop"))).toMatchObject({ status: 0, stdout: "" });

    writeFiles(world.dir, {
      "shop/key.ts": source("skils: []"),
      "shop/hook.ts": source("validate_pull_request: ({ titel }) => [titel]"),
    });
    const { stdout } = typeCheck(join(world.dir, "shop"));
    expect(stdout.trim().split("\n")).toEqual([
      expect.stringMatching(/^hook\.ts.*'titel' does not exist on type 'HookPullRequest'/),
      expect.stringMatching(/^key\.ts.*'skils' does not exist/),
    ]);
  });
});

describe("an npm package", () => {
  const files = (folder, name) => ({
    [`${folder}/package.json`]: JSON.stringify({ type: "module", exports: { ".": { import: "./dist/main.js" } } }),
    [`${folder}/dist/main.js`]: source("", name, "~/../app"),
  });

  test("is added by its name, with or without the prefix", async () => {
    const world = await createWorld({ overlay: false });
    writeFiles(join(world.dir, "node_modules"), { ...files("teatree-overlay-a", "a"), ...files("@shop/b", "b") });
    for (const name of ["a", "@shop/b"]) await world.json(`overlay add ${name}`);
    expect((await world.json("overlay list")).map(({ name }) => name)).toEqual(["a", "b"]);
    expect(await world.codes("overlay add c", 2)).toEqual(["file_not_found"]);
  });

  test("that is installed beside t3 needs no adding, and a broken one spoils no other", async () => {
    const { dir, env } = await createWorld({ overlay: false });
    const library = join(dir, "lib/node_modules");
    mkdirSync(library, { recursive: true });
    symlinkSync(projectRoot, join(library, "teatree"));
    writeFiles(library, { ...files("@shop/teatree-overlay-b", "b"), "teatree-overlay-c/package.json": "{" });
    const context = createContext({ actor: "person", cwd: dir, env, packageRoot: join(library, "teatree") });

    expect(await loadNamedOverlay(context, "b")).toMatchObject({ id: "b", repos: [{ path: join(dir, "app") }] });
    await expect(loadNamedOverlay(context, "c")).rejects.toThrow("teatree-overlay-c");
    await context.store.close();
  });
});

test("several overlays keep their workspaces apart, and one that is broken does not stop another", async () => {
  const world = await createWorld();
  const blog = await world.addRepo("blog");
  const file = await world.useOverlay({ name: "news", repos: [blog.config] });
  await world.json("workspace ticket ../ticket.md");
  await world.json("workspace ticket ../ticket.md", 0, { cwd: blog.path });
  expect(await world.json("workspace list")).toHaveLength(2);
  expect(await world.json("news workspace list")).toMatchObject([{ ticket: "T2" }]);

  writeFiles(world.dir, { "both.json": JSON.stringify({ name: "both", repos: [blog.config] }) });
  expect((await world.run("overlay add ../both.json")).stderr).toContain("The overlay news also has blog.");
  expect((await world.run("overlay remove both")).stderr).toBe("");
  expect((await world.run("overlay remove news")).stderr).toContain("Work on T2 stops until you run t3 overlay add");
  await world.json(["overlay", "add", file]);

  writeFiles("/", { [file]: "{" });
  expect(await world.json("workspace ticket ../ticket.md")).toMatchObject({ ticket: "T1" });
  expect(await world.json("workspace clean-all", 1)).toMatchObject({
    worktrees: [{ ticket: "T1", kept: null }],
    problems: [{ message: expect.stringContaining(file) }],
  });
});
