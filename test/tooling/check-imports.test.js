import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createScratch, projectRoot, writeFiles } from "../support/scratch.js";

function check(files) {
  const { dir, env } = createScratch();
  writeFiles(join(dir, "src"), files);
  const script = join(projectRoot, "scripts/check-imports.js");
  return spawnSync(process.execPath, [script, "src"], { cwd: dir, env, encoding: "utf8" });
}

test("imports that run downward pass, and only the wiring may cross", () => {
  const result = check({
    "main.ts": 'import "./surfaces/cli.js"; await import("./compose.js");',
    "compose.ts": 'import "./adapters/git/git.js"; import "./store/store.js";',
    "surfaces/cli.ts": 'import "../commands/list.js"; import "../core/text.js"; import "node:fs";',
    "workflows/overlays.ts": "export const load = (url: string) => import(url);",
    "adapters/git/git.ts": 'import "../../core/text.js"; import "../process/run.js";',
    "core/text.ts": '// import "../store/store.js"\nexport const example = \'import "../store/store.js"\';',
  });
  expect(result).toMatchObject({ status: 0, stdout: "Imports run one way in 6 files.\n", stderr: "" });
});

test("an upward import fails in every spelling", () => {
  const spellings = [
    'import { a } from "../store/a.js";',
    'import "../store/a.js";',
    'import type { B } from "../store/a.js";',
    'export { c } from "../store/a.js";',
    'export * from "../store/a.js";',
    'export type D = import("../store/a.js").D;',
    'export const e = () => import("../store/a.js");',
    "export const f = (name: string) => import(`../store/${name}.js`);",
    'import g = require("../store/a.js");',
    'import "./nested/../../store/a.js";',
  ];
  const { status, stderr } = check({ "core/text.ts": spellings.join("\n") });
  expect(status).toBe(1);
  expect(stderr).toContain("src/core/text.ts:1: imports ../store/a.js, but may import only from core.\n");
  expect(stderr.match(/(?<=text\.ts:)\d+/g).map(Number)).toEqual(spellings.map((_, index) => index + 1));
});

test.each([
  ["store/a.ts", 'import "../runtime/b.js";', "may import only from store, core"],
  ["workflows/a.ts", 'import "../adapters/git.js";', "imports ../adapters/git.js"],
  ["adapters/a.ts", 'import "../store/b.js";', "may import only from adapters, core"],
  ["agent/a.ts", 'import "../adapters/b.js";', "may import only from agent, core"],
  ["surfaces/a.tsx", 'import "../compose.js";', "imports ../compose.js"],
  ["surfaces/main.ts", 'import "../adapters/b.js";', "imports ../adapters/b.js"],
  ["core/a.ts", 'import "../../test/b.js";', "imports ../../test/b.js"],
  ["helpers.ts", "", "is in no layer"],
  ["core/a.ts", "import {", "does not parse"],
  ["README.md", "", "has no source files"],
])("%s holding %j fails", (file, source, reason) => {
  expect(check({ [file]: source })).toMatchObject({ status: 1, stderr: expect.stringContaining(reason) });
});
