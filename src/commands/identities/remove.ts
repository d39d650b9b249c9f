import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { removeIdentities } from "../../store/identities.js";
import { hostInput, identitiesShape, loginInput, renderIdentities } from "./shape.js";

export const command = defineCommand({
  needs: "configure",
  input: z.object({ login: loginInput, host: hostInput.describe("Only on this forge") }),
  positional: ["login"],
  output: identitiesShape,
  async run({ login, host }, { store }) {
    const removed = await store.write((tx) => removeIdentities(tx, login, host));
    if (removed.length > 0) return done(removed);
    throw badUsage(
      "unknown_identity",
      `${login} is not a stored identity.`,
      "t3 identities list shows them. An alias is removed with t3 config set user_identity_aliases",
    );
  },
  render: renderIdentities("No longer trusting"),
});
