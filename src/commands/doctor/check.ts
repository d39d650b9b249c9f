import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { examinePlugin } from "../../workflows/plugin/examine.js";
import { findingsShape, renderFindings, reportFindings } from "./shape.js";

export const command = defineCommand({
  details:
    "It checks what t3 setup installs, and tries the guard and the MCP server. t3 doctor checks what a delivery needs.",
  needs: "read",
  input: z.object({}),
  output: findingsShape,
  run: async (_input, context) => reportFindings(await examinePlugin(context)),
  render: renderFindings,
});
