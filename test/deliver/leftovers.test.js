import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { createWorld, fix, untilReviewed } from "../support/world.js";

test("what a killed check left behind does not block the rerun", async () => {
  const check = 'echo report >report.log; [ -e "$HOME/began" ] || { touch "$HOME/began"; sleep 600; }';
  const world = await createWorld({ overlay: { checks: [check] } });
  world.agent.reply(untilReviewed);
  const delivery = world.spawn("deliver ../ticket.md");
  await vi.waitUntil(() => existsSync(join(world.home, "began")), { timeout: 30_000 });
  delivery.kill("SIGKILL");
  await delivery.done;
  expect(await world.json("deliver T1 --until pr")).toMatchObject({ state: "shipped" });
});

test("work that was committed and merged with git before t3 looked is reconciled", async () => {
  const world = await createWorld();
  await world.json("ticket add ../ticket.md");
  world.commit((await world.json("ticket takeover T1")).worktrees[0].path, fix.files);
  world.git(world.repo.path, "merge", "--quiet", "t3/fix-the-sum");
  expect(await world.json("ticket transition T1 reconcile_merged")).toMatchObject({ state: "merged" });
});
