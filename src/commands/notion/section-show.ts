import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { connectHere } from "../../workflows/notion/connect.js";
import { isKept, titleOf } from "../../core/notion/sections.js";
import { renderBlocks } from "../../core/notion/to-markdown.js";
import { openPage, readSection } from "../../workflows/notion/pages.js";
import { headingInput, pageExits, pageInput } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({ page: pageInput, heading: headingInput }),
  positional: ["page", "heading"],
  output: z.object({
    id: z.string(),
    heading: z.string(),
    markdown: z.string(),
    kept: z.array(z.string()).describe("The blocks that a replacement would leave"),
  }),
  exits: pageExits("notion_ambiguous_section"),
  async run(input, context) {
    const { notion } = await connectHere(context);
    const { heading, body } = await readSection(notion, (await openPage(notion, input.page)).id, input.heading);
    const kept = body.filter(isKept).map(({ id }) => id);
    return done({ id: heading.id, heading: titleOf(heading), markdown: renderBlocks(body), kept });
  },
  render: ({ markdown }) => markdown,
});
