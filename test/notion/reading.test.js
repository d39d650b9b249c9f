import { expect, test } from "vitest";
import { createNotion } from "../../src/adapters/notion/notion.js";
import { everyProperty } from "../support/notion/samples.js";
import { createNotionWorld } from "../support/notion/server.js";

test("each reason that a page cannot be read has its own exit code", async () => {
  const { world, notion } = await createNotionWorld();
  const page = notion.addPage("Plan");
  const headings = ["heading_2", "heading_3"].map((type) => notion.addBlock(page, type, "Status"));
  const fetch = (id) => `notion fetch ${notion.urlOf(id)}`;

  expect(await world.codes(fetch(page), 10, { env: { NOTION_TOKEN: "" } })).toEqual(["notion_no_token"]);
  expect(await world.codes("notion whoami", 11, { env: { NOTION_TOKEN: "wrong" } })).toEqual(["notion_token_rejected"]);
  expect(await world.codes(fetch(notion.addPage("Private", { unshared: true })), 12)).toEqual(["notion_not_shared"]);
  expect(await world.codes(fetch(notion.addPage("Old", { trashed: true })), 13)).toEqual(["notion_dead_page"]);
  const { problems } = await world.json(`notion section show ${page} status`, 14);
  expect(problems[0].next).toContain(headings[1]);
  for (const choice of [headings[1], "'### Status'"])
    expect(await world.json(`notion section show ${page} ${choice}`)).toMatchObject({ id: headings[1] });
  expect(await world.codes(`notion section show ${page} Missing`, 2)).toEqual(["notion_no_section"]);
  expect(await world.codes("notion fetch https://example.com/page", 2)).toEqual(["bad_notion_address"]);
  notion.lacks = "comments";
  expect((await world.json(`notion doctor ${page}`, 17)).passed.map(({ check }) => check)).toEqual([
    "token",
    "shared",
    "live",
  ]);

  expect((await world.run("notion section replace --help")).stdout).toContain("14  several headings match");
  expect((await world.run("notion section")).stderr).toContain("t3 notion section show, or t3 notion section replace");
  const { commands } = await world.json("capabilities");
  expect(commands.find(({ name }) => name === "notion section replace").exit_codes).toEqual([
    0, 1, 2, 3, 4, 10, 11, 12, 13, 14, 15, 16, 17,
  ]);
});

test("a short throttle is waited out, a long one is reported, and a failed write is not repeated", async () => {
  const { world, notion } = await createNotionWorld();
  const refusal = (status, wait) => ({ status, headers: { "retry-after": wait } });
  const replies = [refusal(429, "0"), refusal(529, "0"), refusal(503, "0")];
  notion.intercept = (_request, answer) => replies.shift() ?? answer();
  expect(await world.json("notion whoami")).toEqual({ id: notion.user("bot"), name: "t3", workspace: "Shop" });

  replies.push(refusal(529, "150"));
  expect((await world.json("notion whoami", 15)).problems[0].next).toContain("in 3 min");
  expect(notion.requests).toHaveLength(5);

  const client = createNotion(notion.env.T3_NOTION_API_URL, notion.env.NOTION_TOKEN, new AbortController().signal);
  replies.push(refusal(503, "0"));
  await expect(client.postComment(notion.addPage("Plan"), [{ text: "Once" }])).rejects.toThrow("did not answer");
  expect(notion.writes()).toHaveLength(1);
});

test("the overlay's token is the only one tried, and an agent cannot send it elsewhere", async () => {
  const { world, notion } = await createNotionWorld();
  const use = (token) => world.useOverlay({ name: "shop", repos: [world.repo.config], notion: { token } });
  await use({ env: "SHOP_NOTION" });
  expect((await world.json("notion whoami", 10)).problems[0].next).toContain("SHOP_NOTION");
  await use({ command: `echo ${notion.env.NOTION_TOKEN}` });
  await world.json("notion whoami", 0, { cwd: world.dir, env: { NOTION_TOKEN: "wrong" } });

  await world.json(`config set notion_api_url ${notion.env.T3_NOTION_API_URL}`);
  const elsewhere = `${notion.env.T3_NOTION_API_URL}/elsewhere`;
  const asAgent = { env: { T3_ACTOR: "agent", T3_NOTION_API_URL: elsewhere } };
  await world.json(`config set notion_api_url ${elsewhere}`, 3, asAgent);
  await world.json("notion whoami", 0, asAgent);
  expect(notion.requests.map(({ path }) => path)).toEqual(["/v1/users/me", "/v1/users/me"]);
});

test("a dead page names its successor, and only an audit reads it, on the record", async () => {
  const { world, notion } = await createNotionWorld();
  const parent = notion.addPage("Specs");
  const dead = notion.addPage("Plan", { parent, archived: true });
  notion.addBlock(dead, "paragraph", "Outdated");
  const successor = `https://www.notion.so/${notion.addPage("Plan", { parent })}`;
  for (const title of ["Plan", "Plan B"]) notion.addPage(title);

  for (const command of ["fetch", "doctor", "comments", "append --body Text"])
    expect((await world.json(`notion ${command} ${dead}`, 13)).problems[0].next).toContain(successor);
  await world.json("ticket add ../ticket.md");
  const audit = await world.json(`notion audit-fetch ${dead} --reason Postmortem --ticket T1`);
  expect(audit).toMatchObject({ state: "archived", markdown: "Outdated", successor });
  expect((await world.run("ticket show T1")).stdout).toContain(
    `Read the archived page https://www.notion.so/${dead} for an audit: Postmortem`,
  );
});

test("a page reads as Markdown, with the open comments on it and on its blocks", async () => {
  const { world, notion } = await createNotionWorld();
  const page = notion.addPage("Plan");
  const column = notion.addBlock(notion.addBlock(page, "column_list"), "column");
  notion.addBlock(column, "heading_2", "Goal");
  const goal = notion.addBlock(column, "callout", "Add up");
  notion.addBlock(notion.addBlock(page, "toggle", "More"), "paragraph", "Folded");
  notion.addBlock(page, "breadcrumb");
  const subpage = notion.addPage("Notes", { parent: page });
  notion.addBlock(subpage, "paragraph", "Not part of it");
  notion.comment(page, "Settled").resolved = true;
  for (let n = 0; n < 101; n++) notion.comment(page, `No. ${n}`);
  notion.comment(goal, "Why?\n\nSay &#xA;");

  const { markdown, comments, blocks } = await world.json(`notion fetch ${page} --comments --raw`);
  expect(markdown).toBe(
    `## Goal\n\n> Add up\n\n- More\n\n  Folded\n\n<!-- breadcrumb block -->\n\n[Notes](https://www.notion.so/${subpage})`,
  );
  expect([comments.length, comments.at(-1)]).toMatchObject([
    102,
    { on: goal, about: "Add up", text: "Why?\n\nSay \\&#xA;", author: notion.user("owner"), author_name: "owner" },
  ]);
  expect(blocks[1].children[0].paragraph.rich_text[0].plain_text).toBe("Folded");
  expect(await world.json(`notion comments ${page} --page-only`)).toHaveLength(101);
  expect((await world.run(`notion fetch ${page} --section goal`)).stdout).toBe("> Add up\n");
});

test("a property is read whole, and a query goes on past Notion's 10,000 rows", async () => {
  const { world, notion } = await createNotionWorld();
  const { id, sources } = notion.addDatabase(["Tasks", "Log"]);
  const related = Array.from({ length: 60 }, (_, n) => String(n).padStart(32, "0"));
  const properties = { ...everyProperty(), Blocks: { relation: related.map((id) => ({ id })) } };
  const row = notion.addPage("Sums", { source: sources[0], properties });
  notion.addPage("Docs", { source: sources[0], properties: { Status: { status: null } } });
  expect((await world.json(`notion property get ${row} blocks`)).value).toEqual(related);
  expect((await world.json(`notion property get ${row} Statos`, 2)).problems[0].next).toContain("Did you mean Status?");

  expect(await world.codes(`notion query ${id}`, 2)).toEqual(["notion_no_source"]);
  expect(
    await world.json(`notion query ${id} --source Tasks --filter '{"property":"Status","status":{"equals":"Ready"}}'`),
  ).toMatchObject([{ id: row, properties: { Name: "Sums", Status: "Ready", Late: true, Due: null } }]);
  expect(await world.json(`notion query --source ${sources[0]} --limit 1`)).toHaveLength(1);
  expect(await world.codes(`notion query ${id} --filter '{'`, 2)).toEqual(["bad_usage"]);

  for (let n = 0; n < 10_050; n++) {
    notion.now = () => n * 1000;
    notion.addPage("Row", { source: sources[1] });
  }
  const rows = JSON.parse((await world.run(`notion query ${id} --source Log`)).stdout);
  expect([rows.length, new Set(rows.map((each) => each.id)).size]).toEqual([10_050, 10_050]);
});
