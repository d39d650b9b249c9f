import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { languages } from "../../src/core/notion/languages.js";
import { everyKind, everyProperty, everyValue } from "../support/notion/samples.js";
import { createNotionWorld, immediately } from "../support/notion/server.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { afterTheGrace } from "../support/world.js";

/** The official client's type for each request's body, less the id that goes in the path. */
const requestTypes = {
  "PATCH /v1/blocks/{id}/children": `Omit<Sdk.AppendBlockChildrenParameters, "block_id">`,
  "PATCH /v1/pages/{id}": `Omit<Sdk.UpdatePageParameters, "page_id">`,
  "POST /v1/comments": "Sdk.CreateCommentParameters",
  "POST /v1/search": "Sdk.SearchParameters",
  "POST /v1/data_sources/{id}/query": `Omit<Sdk.QueryDataSourceParameters, "data_source_id">`,
};

const replyTypes = {
  page: "Sdk.PageObjectResponse",
  block: "Sdk.BlockObjectResponse",
  comment: "Sdk.CommentObjectResponse",
};

/** The compiler's complaints about these values, each taken as the type beside it. */
async function typeErrors(dir, claims) {
  const lines = claims.map(([value, type], n) => `export const value${n}: ${type} = ${JSON.stringify(value)};`);
  writeFiles(dir, { "claims.mts": [`import type * as Sdk from "@notionhq/client";`, ...lines].join("\n") });
  const args = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "claims.mts"];
  return promisify(execFile)(join(projectRoot, "node_modules/.bin/tsc"), args, { cwd: dir }).then(
    () => "",
    (error) => error.stdout || error.message,
  );
}

test("what t3 sends, and the pages, blocks and comments of the fake, fit the official client's types", async () => {
  const { world, notion } = await createNotionWorld(immediately);
  const { id, sources } = notion.addDatabase();
  const page = notion.addPage("Plan", { source: sources[0], properties: everyProperty() });
  notion.addBlock(page, "heading_1", "Log", { is_toggleable: true });
  const code = languages.map((language) => `~~~${language}\na\n~~~`).join("\n");
  for (const line of [
    ["append", page, "--body", `${everyKind}\n\n${code}`],
    ["section", "replace", page, "Log", "--body", "Folded"],
    ["section", "replace", page, "Four", "--body", everyKind.replace(/^#+/gm, "")],
    ["comment", "post", page, "--body", "A **bold** [link](https://example.com)"],
    ["query", id],
    ["audit-fetch", notion.addPage("Plan", { archived: true })],
    ...everyValue.map(([name, text]) => ["property", "set", page, name, text]),
  ])
    await world.json(["notion", ...line]);

  const sent = notion.requests.filter(({ method }) => method === "POST" || method === "PATCH");
  expect(new Set(sent.map(({ route }) => route))).toEqual(new Set(Object.keys(requestTypes)));
  const replies = notion.requests
    .flatMap(({ reply }) => reply?.results ?? reply ?? [])
    .filter(({ object }) => object in replyTypes);
  const latest = [...new Map(replies.map((reply) => [reply.id + reply.object, reply])).values()];
  // The client's types cover older versions of the API too, which also have `archived`.
  const claims = [
    ...sent.map(({ route, body }) => [body, requestTypes[route]]),
    ...latest.map((reply) => [
      { ...reply, ...("in_trash" in reply && { archived: reply.in_trash }) },
      replyTypes[reply.object],
    ]),
  ];
  symlinkSync(join(projectRoot, "node_modules"), join(world.dir, "node_modules"));
  expect(await typeErrors(world.dir, claims)).toBe("");

  const wrong = { children: [{ type: "code", code: { rich_text: [], language: "cobol" } }] };
  expect(await typeErrors(world.dir, [[wrong, requestTypes["PATCH /v1/blocks/{id}/children"]]])).toContain("cobol");
});

test("a process that is killed between adding and removing leaves both, and the next run finishes", async () => {
  const { world, notion } = await createNotionWorld(immediately);
  const page = notion.addPage("Plan");
  notion.addBlock(page, "heading_2", "Status");
  notion.addBlock(page, "paragraph", "Old");
  const line = `notion section replace ${notion.urlOf(page)} Status --body New`;
  notion.atWrite(1, (answer) => {
    answer();
    running.kill("SIGKILL");
  });
  const running = world.spawn(line);
  expect([(await running.done).code, notion.lines(page)]).toEqual(["SIGKILL", ["Status", "New", "Old"]]);
  expect([(await world.run(line, afterTheGrace)).code, notion.lines(page)]).toEqual([0, ["Status", "New"]]);
});
