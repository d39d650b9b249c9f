import * as z from "zod";
import { done } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { selectProposals } from "../../store/proposals.js";
import { namedOverlay } from "../shapes.js";
import { describeAll, proposalShape } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.array(proposalShape),

  async run(_input, context) {
    const directives = await selectProposals(context.store, "directive", await namedOverlay(context)).execute();
    return done(await describeAll(context, directives));
  },

  render: (directives, { table, state }) =>
    directives.length === 0
      ? "No directives."
      : table(
          directives.map((row) => [String(row.id), state(row.state), row.scope ?? "all", clip(oneLine(row.text), 80)]),
          ["id", "state", "scope", "directive"],
        ),
});
