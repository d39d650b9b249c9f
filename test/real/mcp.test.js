import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../mcp/client.js";
import { useSandbox } from "../support/sandbox.js";
import { createWorld } from "../support/world.js";

test("an MCP client's command runs in the sandbox", async () => {
  const world = await createWorld({ env: { T3_SANDBOX: "required" } });
  await useSandbox(world);
  const { use } = await connect(world, "--root", ".", "--permission-mode", "allow");
  const paths = [join(world.repo.path, "inside"), join(world.repo.path, ".git/inside"), join(world.home, "outside")];
  await use("workspace_run_shell", { command: `touch ${paths.join(" ")}` });
  expect(paths.map(existsSync)).toEqual([true, false, false]);
});
