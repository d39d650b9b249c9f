import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { examineProvider } from "../../workflows/doctor.js";
import { modelInput, providerInput, whereInput } from "../agent/inputs.js";
import { findingsShape, renderFindings, reportFindings } from "./shape.js";

export const command = defineCommand({
  details: "It sends nothing. t3 model smoke does.",
  needs: "read",
  input: z.object({ provider: providerInput, model: modelInput, ...whereInput.shape }),
  positional: ["provider"],
  output: findingsShape,
  run: async (input, context) => reportFindings(await examineProvider(context, input)),
  render: renderFindings,
});
