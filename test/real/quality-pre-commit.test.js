import { execFile } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { pickVariables } from "../../src/core/environment.js";
import { qualityGates } from "../../src/core/quality/gates.js";
import { installFromConda } from "../support/conda.js";
import { createScratch, projectRoot } from "../support/scratch.js";

const run = promisify(execFile);

test("pre-commit installs the gates from this repository, with scripts off, and each refuses what it should", async () => {
  const scratch = createScratch();
  const teatree = join(scratch.dir, "teatree");
  const { stdout: listing } = await run("git", ["ls-files", "-zco", "--exclude-standard"], { cwd: projectRoot });
  for (const file of listing.split("\0"))
    if (file && existsSync(join(projectRoot, file))) cpSync(join(projectRoot, file), join(teatree, file));
  scratch.git(teatree, "init", "--quiet");
  const hooks = qualityGates.map(({ name }) => ({ id: name, language_version: "system" }));
  const config = { repos: [{ repo: teatree, rev: scratch.commit(teatree, {}), hooks }] };
  const app = scratch.createRepo("app", {
    ".pre-commit-config.yaml": JSON.stringify(config),
    "src/math/sum.ts": "export const sum = 1;\n",
    "test/math/sum.test.ts": 'import "../../src/math/sum.js";\n',
    "tool.py": "print(1)\n",
  });
  const env = {
    ...scratch.env,
    ...pickVariables(process.env, (name) => /^((https?|no)_proxy|NODE_EXTRA_CA_CERTS)$/i.test(name)),
    npm_config_registry: (await run("npm", ["config", "get", "registry"])).stdout.trim(),
    npm_config_ignore_scripts: "true",
    npm_config_audit: "false",
  };
  const program = join(await installFromConda("pre-commit", "4.7.0"), "pre-commit");
  await run(program, ["validate-manifest", join(teatree, ".pre-commit-hooks.yaml")], { env });

  async function verdictsIn(cwd) {
    const { stdout } = await run(program, ["run", "--all-files"], { cwd, env }).catch((error) => error);
    return stdout.match(/(Passed|Failed|Skipped)$/gm) ?? stdout;
  }
  scratch.git(app, "worktree", "add", "../linked");
  expect(await verdictsIn(join(scratch.dir, "linked"))).toEqual(hooks.map(() => "Passed"));
  scratch.commit(app, {
    "src/large.js": "a();\n".repeat(501),
    "tool.py": "try: print(1)\nexcept: pass\n",
    "test/sum.test.ts": 'import "../src/math/sum.js";\ntest.only("adds", () => {});\n',
  });
  expect(await verdictsIn(app)).toEqual(hooks.map(() => "Failed"));
});
