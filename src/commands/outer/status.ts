import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { selectProposals } from "../../store/proposals.js";
import { requirePlace } from "../../workflows/projects/overlays.js";
import { describeOuter, outerShape, renderOuter } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: outerShape,

  async run(_input, context) {
    const { id } = (await requirePlace(context)).overlay;
    const experiments = await selectProposals(context.store, "experiment", id).execute();
    return done(await describeOuter(context, id, experiments.slice(-1)));
  },

  render: renderOuter,
});
