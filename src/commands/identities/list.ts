import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { readSettings } from "../../runtime/settings.js";
import { ANY_HOST, listIdentities, plainLogin } from "../../store/identities.js";
import { namedOverlay } from "../shapes.js";
import { identitiesShape, renderIdentities } from "./shape.js";

export const command = defineCommand({
  details:
    "In a public repository, only a pull request by one of these merges without your approval. user_identity_aliases counts too.",
  needs: "read",
  input: z.object({}),
  output: identitiesShape,
  async run(_input, context) {
    const { user_identity_aliases: aliases } = await readSettings(context, await namedOverlay(context));
    return done([
      ...(await listIdentities(context.store)),
      ...aliases.map((login) => ({ login: plainLogin(login), host: ANY_HOST })),
    ]);
  },
  render: renderIdentities("Trusted"),
});
