import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { connectHere } from "../../workflows/notion/connect.js";
import { openPage, readBlocks } from "../../workflows/notion/pages.js";
import { commentShape, describeComments, pageExits, pageInput, renderComments } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({
    page: pageInput,
    page_only: z.boolean().default(false).describe("Leave out those on blocks, which take a request for each block"),
  }),
  positional: ["page"],
  output: z.array(commentShape),
  exits: pageExits(),
  async run({ page, page_only }, context) {
    const { notion } = await connectHere(context);
    const { id } = await openPage(notion, page);
    return done(await describeComments(notion, id, page_only ? [] : await readBlocks(notion, id)));
  },
  render: renderComments,
});
