import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { trustOwnAccounts } from "../../workflows/pulls/identities.js";
import { identitiesShape, renderIdentities } from "./shape.js";

export const command = defineCommand({
  details: "It asks each forge of the current overlay who you are.",
  needs: "configure",
  input: z.object({}),
  output: identitiesShape,
  run: async (_input, context) => done(await trustOwnAccounts(context)),
  render: renderIdentities("Trusting"),
});
