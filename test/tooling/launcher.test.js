import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createScratch, projectRoot, writeFiles } from "../support/scratch.js";

const printing = (word) => `export const main = async () => console.log(${JSON.stringify(word)});`;

/** The real launcher, in front of a program small enough to build at once. */
function createCheckout(files = { "src/main.ts": printing("first") }) {
  const { dir, home, env } = createScratch();
  const root = join(dir, "check out");
  fs.cpSync(join(projectRoot, "bin"), join(root, "bin"), { recursive: true });
  writeFiles(root, { "package.json": "{}", ...files });
  fs.mkdirSync(join(root, "node_modules"), { recursive: true });
  fs.symlinkSync(join(projectRoot, "node_modules/esbuild"), join(root, "node_modules/esbuild"));

  function start(from = root) {
    let child;
    const ended = new Promise((resolve) => {
      child = execFile(join(from, "bin/t3"), { env }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
    return Object.assign(ended, { child });
  }
  const bundles = () => fs.readdirSync(join(root, "dist")).map((name) => join(root, "dist", name));
  return { root, dir, home, start, bundles };
}

const printed = (word) => ({ code: 0, stdout: `${word}\n`, stderr: "" });

test("concurrent first starts all run, and leave one bundle that later starts reuse", async () => {
  const { start, bundles } = createCheckout();
  expect(await Promise.all(Array.from({ length: 6 }, () => start()))).toEqual(Array(6).fill(printed("first")));
  expect(bundles()).toHaveLength(1);
  const { ino } = fs.statSync(bundles()[0]);
  expect(await start()).toEqual(printed("first"));
  expect(fs.statSync(bundles()[0]).ino).toBe(ino);
});

test("an edit is noticed even when the size and the modification time stay the same", async () => {
  const { root, start } = createCheckout();
  const main = join(root, "src/main.ts");
  fs.utimesSync(main, 1000, 1000);
  await start();
  fs.writeFileSync(main, printing("again"));
  fs.utimesSync(main, 1000, 1000);
  expect(await start()).toEqual(printed("again"));
});

test("a dependency that was installed again is bundled again", async () => {
  const dependency = (word) => ({
    "node_modules/@scope/words/package.json": '{ "main": "lib/index.js" }',
    "node_modules/@scope/words/lib/index.js": printing(word),
  });
  const { root, start } = createCheckout({ "src/main.ts": 'export * from "@scope/words";', ...dependency("old") });
  expect(await start()).toEqual(printed("old"));
  writeFiles(root, dependency("new"));
  expect(await start()).toEqual(printed("new"));
});

test("a running process keeps the version that it started with", async () => {
  const { root, start } = createCheckout({
    "src/later.ts": printing("old"),
    "src/main.ts": `export async function main() {
      console.log("started");
      for await (const _ of process.stdin);
      await (await import("./later.js")).main();
    }`,
  });
  const running = start();
  await new Promise((resolve) => running.child.stdout.once("data", resolve));
  writeFiles(root, { "src/main.ts": printing("new"), "src/later.ts": "" });
  expect(await start()).toEqual(printed("new"));
  running.child.stdin.end();
  expect(await running).toEqual(printed("started\nold"));
});

test("a copied or moved checkout runs from its new place", async () => {
  const { root, dir, start } = createCheckout({
    "src/main.ts": "export const main = async () => console.log(import.meta.url);",
  });
  await start();
  fs.cpSync(root, join(dir, "copied"), { recursive: true });
  expect((await start(join(dir, "copied"))).stdout).toContain("/copied/");
  fs.renameSync(root, join(dir, "moved"));
  expect((await start(join(dir, "moved"))).stdout).toContain("/moved/");
});

test("a bundle that was cut short is built again", async () => {
  const { start, bundles } = createCheckout();
  await start();
  for (const length of [fs.statSync(bundles()[0]).size - 100, 10, 0]) {
    fs.truncateSync(bundles()[0], length);
    expect(await start()).toEqual(printed("first"));
  }
});

test("the bundle goes to the user's cache when the package cannot take it, and failing that t3 says so", async () => {
  const { home, start } = createCheckout({ "src/main.ts": printing("first"), dist: "a file in the way" });
  writeFiles(home, { ".cache": "a file in the way" });
  expect(await start()).toMatchObject({ code: 1, stderr: expect.stringContaining("next: Set XDG_CACHE_HOME") });
  fs.rmSync(join(home, ".cache"));
  expect(await start()).toEqual(printed("first"));
});

test("missing dependencies and broken source each get a next step, and no stack trace", async () => {
  const { root, start } = createCheckout({ "src/main.ts": "export const main = ;" });
  const broken = await start();
  expect(broken).toMatchObject({ code: 1, stderr: expect.stringMatching(/src\/main\.ts:1:.*\nnext: /) });
  expect(broken.stderr).not.toMatch(/^\s+at /m);
  fs.rmSync(join(root, "node_modules"), { recursive: true });
  expect(await start()).toEqual({
    code: 1,
    stdout: "",
    stderr: `error: t3's dependencies are not installed.\nnext: Run npm ci in ${root}\n`,
  });
});
