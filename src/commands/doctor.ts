import * as z from "zod";
import { defineCommand } from "../runtime/command.js";
import { examine } from "../workflows/doctor.js";
import { findingsShape, renderFindings, reportFindings } from "./doctor/shape.js";

export const command = defineCommand({
  details:
    "Inside a repository, or with --overlay, it also tries the forge, the token and the base branch. It changes nothing there.",
  needs: "read",
  input: z.object({}),
  output: findingsShape,
  run: async (_input, context) => reportFindings(await examine(context)),
  render: renderFindings,
});
