import * as z from "zod";
import { requireNotionId } from "../../core/notion/require-id.js";
import { flatten } from "../../core/notion/sections.js";
import { done, setbackOf } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { connectHere } from "../../workflows/notion/connect.js";
import { readBlocks, requireLive } from "../../workflows/notion/pages.js";
import { authorsOf, isTrusted } from "../../workflows/notion/ticket.js";
import { paragraphs } from "../shapes.js";
import { pageExits, pageInput } from "./shape.js";

const output = z.object({
  passed: z.array(z.object({ check: z.enum(["token", "shared", "live", "comments"]), detail: z.string() })),
  authors: z.array(z.object({ id: z.string(), name: z.string().nullable(), trusted: z.boolean() })),
});

export const command = defineCommand({
  details:
    "It stops at the first fault. It also lists who wrote the page, with the ids that notion.trusted_users takes.",
  needs: "read",
  input: z.object({ page: pageInput.optional() }),
  positional: ["page"],
  output,
  exits: pageExits(),

  async run(input, context) {
    const id = input.page && requireNotionId(input.page);
    const value: z.output<typeof output> = { passed: [], authors: [] };
    try {
      const connection = await connectHere(context);
      const { notion } = connection;
      value.passed.push({ check: "token", detail: (await notion.whoami()).name });
      if (!id) return done(value);
      const page = await notion.readPage(id);
      value.passed.push({ check: "shared", detail: page.title });
      value.passed.push({ check: "live", detail: (await requireLive(notion, page)).url });
      for (const user of authorsOf([page, ...flatten(await readBlocks(notion, id))]))
        value.authors.push({
          id: user,
          name: (await notion.userName(user)) ?? null,
          trusted: isTrusted(connection, user),
        });
      await notion.listComments(id);
      value.passed.push({ check: "comments", detail: "The integration may read them" });
      return done(value);
    } catch (error) {
      return { ...setbackOf(error), value };
    }
  },

  render: ({ passed, authors }, { table, state }) =>
    paragraphs(
      passed.length > 0 && table(passed.map(({ check, detail }) => [state("ok"), check, detail])),
      authors.length > 0 &&
        table(
          authors.map(({ id, name, trusted }) => [id, name ?? "", trusted ? "yes" : "no"]),
          ["author", "name", "trusted"],
        ),
    ),
});
