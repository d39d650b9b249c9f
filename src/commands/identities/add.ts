import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { addIdentity, ANY_HOST } from "../../store/identities.js";
import { forgesHere } from "../../workflows/pulls/forges-here.js";
import { hostInput, identitiesShape, loginInput, renderIdentities } from "./shape.js";

export const command = defineCommand({
  needs: "configure",
  input: z.object({
    login: loginInput,
    host: hostInput.describe("The forge's host; by default the current overlay's, and outside one every forge"),
  }),
  positional: ["login"],
  output: identitiesShape,
  async run({ login, host }, context) {
    const here = host ? [host] : [...new Set((await forgesHere(context)).map((forge) => forge.host))];
    const hosts = here.length > 0 ? here : [ANY_HOST];
    return done(
      await context.store.write((tx) => Promise.all(hosts.map((each) => addIdentity(tx, { login, host: each })))),
    );
  },
  render: renderIdentities("Trusting"),
});
