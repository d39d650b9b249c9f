import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { findCase } from "../../workflows/maintainer/cases.js";
import { retriage } from "../../workflows/maintainer/decide.js";
import { caseShape, issueInput, renderCases } from "./shape.js";
import { finishOne } from "./work.js";

export const command = defineCommand({
  details: "It reads the issue again, so later edits and comments count.",
  needs: "steer",
  input: z.object({ issue: issueInput }),
  positional: ["issue"],
  output: caseShape,
  async run({ issue }, context) {
    const found = await findCase(context, issue);
    await retriage(found);
    return finishOne(context, found.ticket.id);
  },
  render: (found, layout) => renderCases([found], layout),
});
