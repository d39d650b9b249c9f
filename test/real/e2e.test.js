import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { processes } from "../../src/adapters/process/processes.js";
import { writeFiles } from "../support/scratch.js";
import { createShop } from "../workspace/shop.js";
import { read } from "../workspace/stack.js";

const SNAPSHOT_SPEC = `import { expect, test } from "@playwright/test";
test("looks", async ({ page }) => {
  await page.goto("/");
  await expect(page).toHaveScreenshot({ timeout: 10_000 });
});`;

async function openShop() {
  const world = await createShop();
  if (!processes.find("chromium", world.env)) throw new Error("This test needs chromium in /usr/bin. Install it.");
  const { worktrees, services, databases } = await world.json("shop workspace ticket ~/shop/ticket.md --no-start");
  const evidence = () => world.rowsOf("evidence").filter(({ kind }) => kind === "e2e");
  const sql = (text) => world.postgres.query(databases[0].name, text);
  return { ...world, web: worktrees[1].path, url: services[1].url, evidence, sql };
}

test("the project's own spec runs in Chromium against the ticket's stack, and its screenshots are evidence", async () => {
  const world = await openShop();
  const { base_url, screenshots } = await world.json("shop e2e run", 0, { cwd: world.web });
  expect(base_url).toBe(world.url);
  expect(screenshots.map((file) => readFileSync(file).toString("latin1", 1, 4))).toEqual(["PNG"]);
  const head = world.git(world.web, "rev-parse", "HEAD");
  expect(world.evidence()[1]).toMatchObject({ sha: head, passed: 1, detail: screenshots[0] });

  await world.sql("delete from products where name = 'Assam'");
  expect(await world.codes("e2e run T1 --no-docker", 1)).toEqual(["e2e_failed"]);
  expect(world.evidence().at(-1)).toMatchObject({ sha: head, passed: 0 });
  await world.json("workspace clean T1");
  expect(existsSync(screenshots[0])).toBe(true);
});

test("--update-snapshots accepts new snapshots as work to commit, and is no evidence", async () => {
  const world = await openShop();
  world.commit(world.web, { "e2e/looks.spec.js": SNAPSHOT_SPEC });
  await world.json("e2e run T1 --update-snapshots -- looks.spec.js");
  expect(readdirSync(join(world.web, "e2e/looks.spec.js-snapshots"))).toHaveLength(1);
  expect(world.evidence()).toEqual([]);
  expect((await world.json("workspace emit T1"))[1].summary).toContain("looks.spec.js-snapshots");

  await world.json("e2e run T1 -- looks.spec.js");
  await world.sql("update products set name = 'Rooibos' where name = 'Assam'");
  const { screenshots } = await world.json("e2e run T1 -- looks.spec.js", 1);
  expect(screenshots.some((file) => file.endsWith("-diff.png"))).toBe(true);
});

test("an external suite runs from its own folder against the ticket's stack", async () => {
  const world = await openShop();
  const suite = join(world.shop, "the suite");
  await world.json(["run", "--ticket", "T1", "--repo", "web", "--", "cp", "-R", ".", suite]);
  const spec = read(suite, "e2e/shop.spec.js").replace("Assam", "Only here");
  const overlay = read(world.shop, "overlay.jsonc").replace(
    '"project", "repo": "web"',
    '"external", "path": "the suite"',
  );
  writeFiles(world.shop, { "overlay.jsonc": overlay, "the suite/e2e/shop.spec.js": spec });
  await world.sql("update products set name = 'Only here' where name = 'Assam'");
  expect(await world.json("e2e run T1")).toMatchObject({ passed: true, screenshots: [expect.any(String)] });
});
