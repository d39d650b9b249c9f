import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createWorld, fix, untilReviewed } from "../support/world.js";
import { secret } from "./stage.js";

test("a leak goes back to the agent uncommitted, and a private title stays out of the branch's name", async () => {
  const world = await createWorld({ remote: "path", env: { TEATREE_BANNED_BRANDS: "globex" } });
  writeFiles(world.dir, { "ticket.md": "# Fix the sum for Globex\n" });
  const careless = { files: { ...fix.files, "local.env": secret } };
  const careful = { files: { ".gitignore": "local.env\n" }, result: { title: "Fix the sum", summary: "Done." } };
  world.agent.reply({ ...untilReviewed, code: [careless, careful] });
  const { screen } = await world.run("deliver ../ticket.md");

  const { prompt } = world.agent.calls("code")[1];
  expect(prompt).toContain("local.env:1 has a secret (github)");
  expect(prompt).toContain('the message has the banned brand "globex"');
  expect(prompt + screen).not.toContain(secret);
  const pushed = world.git(world.repo.bare, "log", "--format=%s", "--name-only", "main..t3/ticket-1");
  expect(pushed.split(/\n+/)).toEqual(["Fix the sum", ".gitignore", "sum.txt"]);
});
