import { expect, test } from "vitest";
import { toValue } from "../../src/adapters/notion/replies.js";
import { createNotionWorld, immediately } from "../support/notion/server.js";
import { afterTheGrace } from "../support/world.js";

const BRIDGE = "loops tick --loop notion_bridge --work";
const refusal = (status, code) => ({ status, body: { object: "error", code, message: "No." } });

/** Has `change(reply)` answer the requests whose path matches. */
const rewriting = (notion, pattern, change) =>
  (notion.intercept = (request, answer) => (pattern.test(request.path) ? change(answer()) : answer()));

test.each([
  ["unique_id", { prefix: "BUG", number: 7 }, "BUG-7"],
  ["unique_id", { prefix: null, number: 7 }, 7],
  ["unique_id", { prefix: null, number: null }, null],
  ["date", { start: "2027-01-31", end: null }, "2027-01-31"],
])("the %s %j reads as %j", (type, content, value) => {
  expect(toValue({ type, [type]: content })).toBe(value);
});

test("what Notion would refuse is not put to a person, and a full workspace is no missing capability", async () => {
  const { world, notion } = await createNotionWorld();
  const properties = { Size: { select: null }, Tags: { multi_select: [] }, Link: { url: null }, Mail: { email: null } };
  const page = notion.addPage("Plan", { properties });
  const names = (length) => Array.from({ length }, (_, at) => `tag ${at}`).join();
  for (const [name, most, over] of [
    ["Size", "Very large", "Large, very"],
    ["Tags", names(100), names(101)],
    ["Link", "a".repeat(2000), "a".repeat(2001)],
    ["Mail", "a".repeat(200), "a".repeat(201)],
  ]) {
    expect(await world.codes(["notion", "property", "set", page, name, over], 2)).toEqual(["notion_bad_value"]);
    expect(await world.json(["notion", "property", "set", page, name, most], 0, immediately)).toMatchObject({
      changed: true,
    });
  }

  const { body } = refusal(403, "restricted_resource");
  notion.atWrite(1, () => ({ status: 403, body: { ...body, additional_data: { block_limit: "block_creation" } } }));
  expect(await world.why(`notion append ${page} --body Hello`, 1, immediately)).toContain(
    "Upgrade the workspace's plan",
  );
});

test("a query that cannot be made says why", async () => {
  const { world, notion } = await createNotionWorld();
  const { id, sources } = notion.addDatabase();
  notion.addPage("Row", { source: sources[0] });
  const why = async (flags, code) => (await world.json(`notion query ${flags}`, code)).problems[0].message;
  expect(await why("", 2)).toBe("Give a database, or --source.");
  expect(await why(`${id} --filter [1]`, 2)).toContain("it must be an object");
  expect(await why(`${id} --filter ${"[".repeat(500)}${"]".repeat(500)}`, 2)).toMatch(/--filter.*nested/);
  expect(await why(`${id} --filter '{"property":"Size"}'`, 1)).toMatch(/^Notion refused.*The filter is not valid/);
  expect(await why(`${id} --source Bugs`, 2)).toBe("The database has no data source Bugs.");
  expect(await why(notion.addDatabase([]).id, 2)).toBe("The database has no data source that is shared.");
  notion.trash(id);
  expect(await why(id, 13)).toContain("is in the trash");
});

test("what the integration may not see is left out where that is safe, and otherwise named", async () => {
  const { world, notion } = await createNotionWorld();
  const page = notion.addPage("Plan");
  notion.addBlock(page, "paragraph", "Ours.");
  const synced = notion.addBlock(page, "synced_block");
  notion.addBlock(synced, "paragraph", "Theirs.");
  expect((await world.run(`notion comments ${page}`)).stdout).toBe("No open comments.\n");
  expect(await world.json("notion doctor")).toEqual({ passed: [{ check: "token", detail: "t3" }], authors: [] });

  rewriting(notion, new RegExp(synced), () => refusal(404, "object_not_found"));
  const { markdown } = await world.json(`notion fetch ${page}`);
  expect([markdown.includes("Ours."), markdown.includes("Theirs.")]).toEqual([true, false]);
  rewriting(notion, new RegExp(synced), () => refusal(400, "validation_error"));
  expect(await world.codes(`notion fetch ${page}`, 1)).toEqual(["notion_rejected"]);

  rewriting(notion, /users\/(?!me)/, () => refusal(403, "restricted_resource"));
  expect((await world.json(`notion doctor ${page}`)).authors).toEqual([
    { id: notion.user("owner"), name: null, trusted: false },
  ]);
  rewriting(notion, /users\/(?!me)/, () => refusal(401, "unauthorized"));
  expect(await world.codes(`notion doctor ${page}`, 11)).toEqual(["notion_token_rejected"]);
  rewriting(notion, /users\/me/, ({ body }) => ({ status: 200, body: { ...body, name: null, bot: {} } }));
  expect(await world.json("notion whoami")).toMatchObject({ name: "an unnamed integration", workspace: null });
  rewriting(notion, /pages/, ({ body }) => ({ status: 200, body: { object: "page", id: body.id } }));
  expect(await world.codes(`notion fetch ${page}`, 17)).toEqual(["notion_forbidden"]);

  rewriting(notion, /comments/, () => refusal(400, "validation_error"));
  expect(await world.codes(`ticket add ${notion.urlOf(page)}`, 1)).toEqual(["notion_rejected"]);
  rewriting(notion, /comments/, () => refusal(403, "restricted_resource"));
  expect(await world.json(`ticket add ${notion.urlOf(page)}`)).toMatchObject({ ticket: "T1", title: "Plan" });
});

test("a throttle that names no wait is tried again, and a token that cannot be one is never sent", async () => {
  const { world, notion } = await createNotionWorld();
  const replies = [{ status: 429 }];
  notion.intercept = (_request, answer) => replies.shift() ?? answer();
  await world.json("notion whoami");

  await world.useOverlay({ name: "shop", repos: [world.repo.config], notion: { token: { command: "echo a b" } } });
  expect((await world.json("notion whoami", 11)).problems[0].next).toContain("notion.token command");
  expect(notion.requests).toHaveLength(2);
});

test("an audit needs no reason or ticket, and a dead page with no title has no successor", async () => {
  const { world, notion } = await createNotionWorld();
  const [live, dead] = [notion.addPage(""), notion.addPage("", { trashed: true })];
  expect(await world.json(`notion audit-fetch ${live}`)).toMatchObject({ state: "live", successor: null });
  expect(await world.json(`notion audit-fetch ${dead}`)).toMatchObject({ state: "trashed", successor: null });
});

test("a write that Notion drops is not reported as made, and one whose page is trashed has drifted", async () => {
  const { world, notion } = await createNotionWorld({ ...immediately, overlay: false });
  const page = notion.addPage("Plan");
  const json = (line, code) => world.json(line, code, { cwd: world.dir });
  const code = async (line, exit) => (await json(line, exit)).problems[0].code;
  expect(await code(`notion append ${page} --body "[unused]: https://example.com"`, 2)).toBe("notion_no_text");

  notion.atWrite(1, () => ({ status: 200, body: { object: "list", results: [] } }));
  expect(await code(`notion append ${page} --body Hello`, 16)).toBe("write_not_confirmed");
  expect(notion.lines(page)).toEqual([]);

  const other = notion.addPage("Other");
  await json(`notion append ${other} --body Hello`);
  notion.node(other).trashed = true;
  const { stdout } = await world.run("claims check --json", { cwd: world.dir });
  expect(JSON.parse(stdout).find(({ url }) => url.includes(other))).toMatchObject({ drift: "deleted" });
});

test("the bridge takes 20 rows a tick, obeys the kill switch, and says that it needs a forge", async () => {
  const { world, notion } = await createNotionWorld();
  const { id, sources } = notion.addDatabase();
  notion.now = () => Date.now() - 3600_000;
  const addRow = () => notion.addPage("Fix the sum", { source: sources[0] });
  const overlay = { name: "shop", repos: [world.repo.config] };
  await world.useOverlay({ ...overlay, notion: { bridge: { database: notion.urlOf(id) } } });
  addRow();
  await world.json("config set loop_runner_enabled false --overlay shop");
  await world.json(BRIDGE);
  expect(notion.requests).toEqual([]);

  await world.json("config unset loop_runner_enabled --overlay shop");
  const now = Date.now();
  const scan = async (line) => (await world.json(line, 0, { now: () => now })).loops[0].queued;
  expect([await scan(BRIDGE), await scan(BRIDGE)]).toEqual([1, 0]);
  const failed = [{ state: "failed", error: expect.stringContaining("app is on no forge") }];
  expect(await world.json("tasks list")).toMatchObject(failed);

  for (let row = 0; row < 21; row++) addRow();
  expect(await scan("loops tick --loop notion_bridge")).toBe(20);
  await world.useOverlay(overlay);
  await world.json(BRIDGE);
  expect(await world.json("tasks list")).toMatchObject(failed);
});

test("an append that was cut short keeps a person's edit of what had landed, and adds only the rest", async () => {
  const { world, notion } = await createNotionWorld(immediately);
  const page = notion.addPage("Plan");
  const items = Array.from({ length: 101 }, (_, index) => `Item ${index}`);
  const line = ["notion", "append", page, "--body", items.join("\n\n")];
  notion.atWrite(2, () => undefined);
  expect(await world.codes(line, 1)).toEqual(["notion_unreachable"]);

  notion.edit(notion.childrenOf(page)[0].id, "Theirs");
  expect(await world.codes(line, 16, afterTheGrace)).toEqual(["write_not_confirmed"]);
  expect(notion.lines(page)).toEqual(["Theirs", ...items.slice(1)]);
});

test("a property that a person changes at the last moment keeps their value", async () => {
  const { world, notion } = await createNotionWorld(immediately);
  const page = notion.addPage("Plan", { properties: { Points: { number: 1 } } });
  const { Points } = notion.node(page).properties;
  let reads = 0;
  notion.intercept = (_request, answer) => {
    if (++reads === 2) Points.number = 5;
    return answer();
  };
  expect(await world.codes(`notion property set ${page} Points 2`, 3)).toEqual(["notion_changed"]);
  expect([Points.number, notion.writes()]).toEqual([5, []]);
});

test("outside any repository a page is a ticket for the overlay that uses Notion, if there is one", async () => {
  const { world, notion } = await createNotionWorld();
  const add = `ticket add ${notion.urlOf(notion.addPage("Plan"))}`;
  await world.json(add, 2, { cwd: world.dir });
  await world.useOverlay({ name: "shop", repos: [world.repo.config], notion: {} });
  await world.json(add, 0, { cwd: world.dir });
  expect(await world.json("ticket list --overlay shop")).toMatchObject([{ title: "Plan" }]);
});
