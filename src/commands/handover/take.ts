import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { takeHandover } from "../../workflows/plugin/handovers.js";
import { idInput } from "../shapes.js";
import { describeHandover, handoverShape } from "./shape.js";

export const command = defineCommand({
  details: "It prints Markdown that any agent can start from. No conversation is given it afterwards.",
  needs: "work",
  input: z.object({ id: idInput.describe("The handover's number") }),
  positional: ["id"],
  output: handoverShape,
  run: async ({ id }, context) => done(describeHandover(await takeHandover(context, id))),
  render: ({ text }) => text,
});
