import { join } from "node:path";
import { expect, test } from "vitest";
import { readTicketFile } from "../../src/workflows/tickets/markdown.js";
import { createScratch, writeFiles } from "../support/scratch.js";
import { createWorld, fix, untilReviewed } from "../support/world.js";

test.each([
  ["a heading", "# Fix it\n\nBody\n"],
  ["plain text", "\n\nFix it\nBody"],
  ["an underlined heading", "Fix it\n======\n\nBody\n"],
  ["a byte order mark and CRLF", "\ufeff## Fix it ##\r\n\r\nBody\r\n"],
  ["front matter", '---\nlabels: bug\ntitle: "Fix it"\n---\nBody\n'],
  ["front matter with no title", "---\ntitle:\nlabels: bug\n---\n# Fix it\nBody\n"],
  ["front matter with an empty title", "---\ntitle: ''\n---\n# Fix it\nBody\n"],
  ["a template's comment", "<!-- Describe\nthe bug -->\n# Fix it\n\nBody\n"],
])("a ticket file with %s", (_, text) => {
  const { dir } = createScratch();
  writeFiles(dir, { "ticket.md": text });
  expect(readTicketFile(join(dir, "ticket.md"))).toEqual({ title: "Fix it", body: "Body" });
});

test.each([
  ["empty_ticket", " \n"],
  ["not_utf8", Buffer.from("\ufeff# Fix it", "utf16le")],
  ["not_utf8", Buffer.from("# Café", "latin1")],
  ["file_too_large", "Log\n".repeat(100_000)],
])("a ticket file that is refused as %s, case %#", async (code, content) => {
  const world = await createWorld({ overlay: false });
  writeFiles(world.dir, { "ticket.md": content });
  expect(await world.codes("deliver ../ticket.md", 2)).toEqual([code]);
});

test("an edited file keeps its ticket until that is finished, and then starts another", async () => {
  const world = await createWorld();
  await world.json("ticket add ../ticket.md");
  writeFiles(world.dir, { "ticket.md": "# Fix the product\n" });
  const { json, stderr } = await world.run("ticket add ../ticket.md --json");
  expect([json.ticket, stderr]).toEqual(["T1", expect.stringContaining("T1 keeps the text that it started with")]);
  await world.json("ticket cancel T1");
  await world.json("ticket add ../ticket.md");
  expect(await world.json("ticket show ../ticket.md")).toMatchObject({ ticket: "T2", title: "Fix the product" });
  expect(await world.json("ticket list --state ignored")).toMatchObject([{ ticket: "T1" }]);
});

test("an issue is one ticket however it is named, and issue 1 of another repository is another", async () => {
  const world = await createWorld({ remote: "github" });
  const api = await world.addRepo("api");
  await world.useOverlay({ name: "shop", repos: [world.repo.config, api.config] });
  const { url } = await world.hosted.createIssue({ title: "Fix the sum" });
  await api.hosted.createIssue({ title: "Fix the sum" });
  for (const name of ["1", "#1", "t1", `${url}/#issuecomment-5`])
    expect((await world.json(["ticket", "add", name])).ticket).toBe("T1");
  expect((await world.json("ticket add 1", 0, { cwd: api.path })).ticket).toBe("T2");
  expect(await world.codes("shop ticket add 1", 2, { cwd: world.home })).toEqual(["ambiguous_ticket"]);
});

test("escapes and shell syntax in a title, a file or an agent's words stay text", async () => {
  const world = await createWorld({ remote: "github" });
  const loud = "\u001b]0;title\u0007\u001b[2J\u009b31m\u202e\r";
  await world.hosted.createIssue({ title: `--${loud}Fix $(touch ran) ../../it`, body: loud });
  world.agent.reply({
    ...untilReviewed,
    plan: [{ result: { question: `Which${loud}?` } }, { result: { plan: `Plan${loud}` } }],
    code: { files: { ...fix.files, "loud.txt": loud }, result: { summary: `Done${loud}` } },
    review: { result: { verdict: "approve", findings: [{ message: `Fine${loud}` }] } },
  });
  const looks = ["status", "ticket list", "ticket show 1", "questions list --all"];
  const shown = await world.transcript(
    "deliver 1",
    ...looks,
    "questions answer 1 Any",
    "deliver 1",
    "approvals show 1",
    ...looks,
  );
  expect(shown.replace(/[\n\t]/g, "")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(await world.hosted.pulls()).toMatchObject([
    { title: "--Fix $(touch ran) ../../it", branch: "t3/1-fix-touch-ran-it" },
  ]);
});
