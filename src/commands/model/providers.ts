import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { describeProviders } from "../../workflows/agent/models.js";
import { whereInput } from "../agent/inputs.js";

export const command = defineCommand({
  details: "replay and the URL of an OpenAI-compatible server are providers too. The models setting adds more.",
  needs: "read",
  input: whereInput,
  output: z.array(
    z.object({
      name: z.string(),
      configured: z.boolean().describe("It has an address, and a key if it needs one"),
      model: z.string().nullable(),
      key_variable: z.string().nullable(),
      url_variable: z.string().nullable(),
    }),
  ),
  run: async (input, context) => done(await describeProviders(context, input)),
  render: (providers, { table }) =>
    table(
      providers.map((row) => [
        row.name,
        row.configured ? "yes" : "no",
        row.model ?? "",
        row.key_variable ?? "",
        row.url_variable ?? "",
      ]),
      ["provider", "set up", "model", "key", "address"],
    ),
});
