import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { trustLogin } from "../../workflows/pulls/identities.js";
import { hostInput, identitiesShape, loginInput, renderIdentities } from "./shape.js";

export const command = defineCommand({
  needs: "configure",
  input: z.object({
    login: loginInput,
    host: hostInput.describe("The forge's host; by default the current overlay's, and outside one every forge"),
  }),
  positional: ["login"],
  output: identitiesShape,
  run: async ({ login, host }, context) => done(await trustLogin(context, login, host)),
  render: renderIdentities("Trusting"),
});
