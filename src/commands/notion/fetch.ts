import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { connectHere } from "../../workflows/notion/connect.js";
import { openPage } from "../../workflows/notion/pages.js";
import { read, readingInput, readingShape, renderReading } from "./reading.js";
import { pageExits } from "./shape.js";

export const command = defineCommand({
  details: "It refuses a page that is archived or in the trash, because that reads exactly like a current one.",
  needs: "read",
  input: readingInput,
  positional: ["page"],
  output: readingShape,
  exits: pageExits("notion_ambiguous_section"),
  async run(input, context) {
    const { notion } = await connectHere(context);
    return done(await read(notion, await openPage(notion, input.page), input));
  },
  render: renderReading,
});
