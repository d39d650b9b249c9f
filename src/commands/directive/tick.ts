import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { tickProposals } from "../../workflows/learning/proposals/tick.js";
import { namedOverlay } from "../shapes.js";
import { describeAll, proposalShape, renderEach, ticked } from "./shape.js";

export const command = defineCommand({
  details: "It does nothing while directives_enabled is off. The worker's proposals loop does the same.",
  needs: "work",
  input: z.object({}),
  output: z.object({ directives: z.array(proposalShape) }),

  async run(_input, context) {
    const { proposals, problems } = await tickProposals(context, "directive", await namedOverlay(context));
    return ticked({ directives: await describeAll(context, proposals) }, problems);
  },

  render: ({ directives }, layout) => renderEach(directives, layout) || "No directive is open.",
});
