import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { useSandbox } from "../support/sandbox.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

const gate = "src/[id],gate.cjs";
const testing = (...cases) =>
  `const allows = require("./${gate}");\n${cases.map((each) => `if (${each}) process.exit(1);\n`).join("")}`;

test("the real Stryker, in the sandbox, finds what a weak test misses, in a file whose name looks like a glob", async () => {
  const files = {
    ".gitignore": "node_modules\nreports\n",
    "package.json": "{}",
    "stryker.config.json": JSON.stringify({
      commandRunner: { command: 'test ! -w "$HOME" && node test.cjs' },
      plugins: [],
      concurrency: 1,
    }),
    "src/other.cjs": "module.exports = 1 + 1;\n",
  };
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, T3_SANDBOX: "required" };
  const world = await createWorld({ files, env, overlay: { mutation: { modules: ["src/**"] } } });
  await useSandbox(world);
  world.env.PATH += `:${world.bin}`;
  // A link would lead nowhere from a checkout under /tmp, which the sandbox hides.
  cpSync(join(projectRoot, "node_modules"), join(world.repo.path, "node_modules"), {
    recursive: true,
    verbatimSymlinks: true,
  });
  writeFiles(world.repo.path, {
    [gate]: "module.exports = (age) => age >= 18;\n",
    "test.cjs": testing("!allows(30)", "allows(3)"),
  });

  expect(await world.json("mutation run", 1)).toMatchObject({
    problems: [{ code: "mutants_survived" }],
    modules: [{ path: gate, survivors: [{ line: 1, change: "age > 18" }] }],
  });
  writeFiles(world.repo.path, { "test.cjs": testing("!allows(18)", "allows(17)") });
  expect((await world.json("mutation run")).modules).toMatchObject([{ path: gate, score: 100 }]);
});
