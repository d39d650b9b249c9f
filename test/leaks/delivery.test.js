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

test("a post is held to the gates of the repository that it goes to", async () => {
  const world = await createWorld({ remote: "github", overlay: false, env: { T3_ON_BEHALF_POST_MODE: "immediate" } });
  await world.useOverlay({ name: "shop", private_terms: ["globex"], repos: [world.repo.config] });
  const { url } = await world.hosted.createIssue({ title: "A question", body: "" });
  await world.json(["post", url, "--body", "It is for Globex."]);
  await world.hosted.setVisibility("public");
  const text = `Still for Globex, with ${world.server.token}`;
  expect(await world.codes(["post", url, "--body", text], 3)).toEqual(["secret_found", "overlay_leak"]);
  expect(world.server.requests.filter(({ method }) => method === "POST")).toHaveLength(1);
});
