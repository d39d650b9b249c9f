import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loopback } from "../../src/adapters/network/loopback.js";
import { processesMarked } from "../../src/adapters/process/identity.js";
import { writeFiles } from "../support/scratch.js";
import { createShop } from "../workspace/shop.js";
import { ask, read } from "../workspace/stack.js";

test("ten tickets on the example run at once, each on its own stack, and cleaning leaves nothing", async () => {
  const world = await createShop();
  const { postgres, shop } = world;
  async function open(_, index) {
    const command = ["shop", "workspace", "ticket", world.ticket(`Task ${index}`), "--json"];
    const { code, screen, stdout } = await world.spawn(command).done;
    expect(code, `t3 said ${screen}`).toBe(0);
    const { ticket, worktrees, services, databases } = JSON.parse(stdout);
    return { ticket, path: worktrees[0].path, api: services[0].url, web: services[1].url, database: databases[0].name };
  }
  const stacks = await Promise.all(Array.from({ length: 10 }, open));
  const ports = stacks.flatMap(({ api, web }) => [api, web].map((url) => Number(new URL(url).port)));
  expect([new Set(ports).size, (await postgres.databases()).length]).toEqual([20, 11]);

  const [migrated] = stacks;
  const migration = "alter table products add stock integer default 7; update products set name = name || ' in stock'";
  writeFiles(migrated.path, { "migrations/002-stock.sql": migration });
  await world.json(`run tests --ticket ${migrated.ticket}`);
  for (const stack of stacks) {
    expect(await ask(`${stack.api}/health`)).toEqual({ database: stack.database });
    expect(read(stack.path, ".env")).toContain(postgres.urlOf(stack.database));
    expect((await ask(`${stack.api}/products`))[0].stock).toBe(stack === migrated ? 7 : undefined);
    expect((await (await fetch(stack.web)).text()).includes("Assam in stock")).toBe(stack === migrated);
  }
  expect(await postgres.query("shop_dev", "select name from migrations")).toEqual([{ name: "001-products.sql" }]);

  world.commit(migrated.path, {});
  world.git(join(shop, "api"), "merge", "--quiet", "t3/task-0");
  const processes = () => processesMarked(`HOME=${world.home}`);
  expect(processes().length).toBeGreaterThanOrEqual(20);
  await world.json("workspace clean-all");

  expect(processes()).toEqual([]);
  for (const port of ports) expect(await loopback.isFree(port)).toBe(true);
  expect(await postgres.databases()).toEqual(["shop_dev"]);
  expect(["ports", "services", "databases"].flatMap(world.rowsOf)).toEqual([]);
  expect(readdirSync(join(world.home, "workspace/shop"))).toEqual([]);
  for (const repo of ["api", "web"].map((name) => join(shop, name)))
    expect([world.branches(repo), existsSync(join(repo, ".git/worktrees"))]).toEqual([["main"], false]);
});
