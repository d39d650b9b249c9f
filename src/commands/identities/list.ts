import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { readSettings } from "../../runtime/settings.js";
import { trustedIdentities } from "../../workflows/pulls/trust.js";
import { namedOverlay } from "../shapes.js";
import { identitiesShape, renderIdentities } from "./shape.js";

export const command = defineCommand({
  details:
    "In a public repository, only a pull request by one of these merges without your approval. user_identity_aliases counts too.",
  needs: "read",
  input: z.object({}),
  output: identitiesShape,
  run: async (_input, context) =>
    done(await trustedIdentities(context.store, await readSettings(context, await namedOverlay(context)))),
  render: renderIdentities("Trusted"),
});
