import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findCase } from "../../workflows/maintainer/cases.js";
import { reject } from "../../workflows/maintainer/decide.js";
import { lines } from "../shapes.js";
import { caseShape, issueInput, readCase } from "./shape.js";

export const command = defineCommand({
  details:
    "The issue is left as it is, and is not taken again. A draft pull request is closed, and unpushed commits are kept.",
  needs: "decide",
  input: z.object({ issue: issueInput }),
  positional: ["issue"],
  output: caseShape.extend({ kept: z.array(z.string()) }),
  async run({ issue }, context) {
    const found = await findCase(context, issue);
    const kept = await reject(found);
    return done({ ...(await readCase(context, found.ticket.id)), kept });
  },
  render: ({ issue, kept, ticket }) =>
    lines(...kept, `Rejected the work on issue ${issue}. t3 maintainer retriage ${ticket} starts over.`),
});
