import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { listCases } from "../../workflows/maintainer/digest.js";
import { namedOverlay } from "../shapes.js";
import { caseShape, renderCases } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({ all: z.boolean().default(false).describe("Include those that you have accepted or rejected") }),
  output: z.array(caseShape),
  run: async ({ all }, context) => done(await listCases(context, { all, overlay: await namedOverlay(context) })),
  render: (cases, layout) => renderCases(cases, layout) || "The maintainer has nothing open.",
});
