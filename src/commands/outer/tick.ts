import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { tickProposals } from "../../workflows/learning/proposals/tick.js";
import { requirePlace } from "../../workflows/projects/overlays.js";
import { ticked } from "../directive/shape.js";
import { describeOuter, outerShape, renderOuter } from "./shape.js";

export const command = defineCommand({
  details: "It does nothing while experiments_enabled is off. The worker's proposals loop does the same.",
  needs: "work",
  input: z.object({}),
  output: outerShape,

  async run(_input, context) {
    const { id } = (await requirePlace(context)).overlay;
    const { proposals, problems } = await tickProposals(context, "experiment", id);
    return ticked(await describeOuter(context, id, proposals), problems);
  },

  render: renderOuter,
});
