import { measures } from "../../core/measures.js";
import { done } from "../../core/problems.js";
import { describeChange } from "../../core/proposals.js";
import { defineCommand } from "../../runtime/command.js";
import { readProposal } from "../../store/proposals.js";
import { paragraphs } from "../shapes.js";
import {
  describeMoves,
  describeProposal,
  movesShape,
  proposalInput,
  proposalShape,
  renderMoves,
  renderProposal,
} from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: proposalInput,
  positional: ["id"],
  output: proposalShape.extend({ history: movesShape }),

  async run({ id }, context) {
    const proposal = await readProposal(context.store, id);
    return done({ ...(await describeProposal(context, proposal)), history: await describeMoves(context, [proposal]) });
  },

  render({ history, ...proposal }, layout) {
    const { text, scope, change } = proposal;
    return paragraphs(
      `For ${scope ?? "every overlay"}: ${text}`,
      change &&
        `It is taken to mean: ${describeChange(change)}, judged by ${measures[change.measure].label}. ${change.rationale}`,
      renderMoves(history, layout),
      renderProposal(proposal, layout),
    );
  },
});
