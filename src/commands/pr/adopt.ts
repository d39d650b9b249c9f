import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { adoptPull } from "../../workflows/pulls/adopt.js";
import { locatePull } from "../../workflows/pulls/locate.js";
import { readStanding, standingShape } from "../shapes.js";

export const command = defineCommand({
  details:
    "It becomes a ticket, with a worktree on its branch. From then on t3 may push to it, and merges it through the usual gate.",
  needs: "steer",
  input: z.object({ pr: z.string().min(1).describe("A pull request's URL or number") }),
  positional: ["pr"],
  output: standingShape,
  run: async ({ pr }, context) =>
    done(await readStanding(context, await adoptPull(context, await locatePull(context, pr)))),
  render: ({ ticket }, { strong }) => `It is ${strong(ticket)}. t3 deliver ${ticket} checks, reviews and merges it.`,
});
