import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { headingInput, pageExits, pageInput } from "./shape.js";
import { bodyInput, bodyOf } from "../body.js";
import { write, writing } from "./writing.js";

export const command = defineCommand({
  ...writing,
  details:
    "The heading, the rest of the page and their comments stay, and so do subpages, databases and synced blocks in the section. Your approval holds only while the section is as it was when you were asked.",
  input: z.object({ page: pageInput, heading: headingInput, ...bodyInput }),
  positional: ["page", "heading"],
  exits: pageExits("notion_ambiguous_section", "write_not_confirmed"),
  run: ({ page, heading, ...body }, context) =>
    write(context, { kind: "section", page, heading, text: bodyOf(body, context) }),
});
