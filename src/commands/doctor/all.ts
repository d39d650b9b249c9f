import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { examineAll } from "../../workflows/doctor.js";
import { modelInput, providerInput, whereInput } from "../agent/inputs.js";
import { findingsShape, renderFindings, reportFindings } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({
    provider: providerInput.optional().describe("By default the config file's"),
    model: modelInput,
    ...whereInput.shape,
  }),
  output: findingsShape,
  run: async (input, context) => reportFindings(await examineAll(context, input)),
  render: renderFindings,
});
