import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { dismissDrift } from "../../store/claims.js";
import { idInput } from "../shapes.js";
import { claimShape, describeClaim } from "./shape.js";

export const command = defineCommand({
  details: "It leaves health and the statusline, and stays on record as drift.",
  needs: "decide",
  input: z.object({ id: idInput.describe("The claim's number") }),
  positional: ["id"],
  output: claimShape,
  run: async ({ id }, { store }) => done(describeClaim(await store.write((tx) => dismissDrift(tx, id)))),
  render: ({ id }) => `Noted the drift of claim ${id}.`,
});
