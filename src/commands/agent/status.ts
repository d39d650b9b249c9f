import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findRun } from "../../workflows/agent/records.js";
import { runIdInput } from "./inputs.js";
import { readRunStanding, renderRunStanding, runStandingShape } from "./standing.js";

export const command = defineCommand({
  needs: "read",
  input: runIdInput,
  positional: ["run_id"],
  output: runStandingShape,
  run: async (input, context) => done(await readRunStanding(context, await findRun(context, input, input.run_id))),
  render: renderRunStanding,
});
