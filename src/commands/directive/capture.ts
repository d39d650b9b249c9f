import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { addProposal } from "../../store/proposals.js";
import { currentPlace, loadNamedOverlay } from "../../workflows/projects/overlays.js";
import { namedOverlay } from "../shapes.js";
import { describeProposal, proposalShape, renderProposal } from "./shape.js";

export const command = defineCommand({
  details: "It only records the words. Nothing changes until you have approved what they are taken to mean.",
  needs: "work",
  input: z.object({
    text: z.string().max(10_000).regex(/\S/, "it cannot be empty").describe("How t3 should behave, in your own words"),
    scope: z.string().optional().describe("The overlay that it is for. With no overlay named, it is for all"),
  }),
  positional: ["text"],
  output: proposalShape,

  async run(input, context) {
    const scope =
      input.scope === undefined ? await namedOverlay(context) : (await loadNamedOverlay(context, input.scope)).id;
    const overlay = scope ?? (await currentPlace(context))?.overlay.id ?? null;
    const draft = { origin: "directive", wording: input.text, scope: scope ?? "", overlay } as const;
    return done(await describeProposal(context, await context.store.write((tx) => addProposal(tx, draft))));
  },

  render: renderProposal,
});
