import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { examineGraph } from "../../workflows/doctor.js";
import { findingsShape, renderFindings, reportFindings } from "./shape.js";

export const command = defineCommand({
  details: "The engine is Grafeo, since GraphQLite has no build for Node.",
  needs: "read",
  input: z.object({}),
  output: findingsShape,
  run: async (_input, context) => reportFindings(await examineGraph(context)),
  render: renderFindings,
});
