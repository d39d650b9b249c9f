import * as z from "zod";
import { requireNotionId } from "../../core/notion/require-id.js";
import { parsedShallow } from "../../core/nesting.js";
import { badUsage, done, Failure, messageOf } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { connectHere } from "../../workflows/notion/connect.js";
import { chooseSource } from "../../workflows/notion/pages.js";
import { describePage, pageExits, pageShape } from "./shape.js";

const anyObject = z.record(z.string(), z.unknown());

function parseFilter(text: string) {
  try {
    return anyObject.parse(parsedShallow<unknown>("--filter", () => JSON.parse(text)));
  } catch (error) {
    if (error instanceof Failure) throw error;
    const why = error instanceof SyntaxError ? messageOf(error) : "it must be an object";
    throw badUsage(
      "bad_usage",
      `--filter is not a filter: ${why}.`,
      'Give one like {"property":"Status","status":{"equals":"Ready"}}',
    );
  }
}

export const command = defineCommand({
  details:
    "Rows come oldest first. A list of people or pages stops at 25 here; t3 notion property get gives all of it.",
  needs: "read",
  input: z.object({
    database: z.string().min(1).optional().describe("The database's URL or id"),
    source: z
      .string()
      .min(1)
      .optional()
      .describe("One of its data sources by name or id, or without a database, by id"),
    filter: z.string().optional().describe("A filter in the JSON of Notion's API"),
    limit: z.int().positive().optional().describe("At most this many rows"),
  }),
  positional: ["database"],
  output: z.array(pageShape.extend({ properties: anyObject })),
  exits: pageExits(),

  async run({ database, source, limit, ...input }, context) {
    const typed = database ?? source;
    if (!typed) throw badUsage("bad_usage", "Give a database, or --source.", "t3 notion query --help");
    const id = requireNotionId(typed);
    const filter = input.filter === undefined ? undefined : parseFilter(input.filter);
    const { notion } = await connectHere(context);
    const rows = [];
    for await (const row of notion.query(database ? await chooseSource(notion, id, source) : id, filter)) {
      const properties = Object.fromEntries(row.properties.map(({ name, value }) => [name, value]));
      if (rows.push({ ...describePage(row), properties }) === limit) break;
    }
    return done(rows);
  },

  render: (rows) => JSON.stringify(rows, null, 2),
});
