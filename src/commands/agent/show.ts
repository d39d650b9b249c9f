import * as z from "zod";
import { done } from "../../core/problems.js";
import { clip } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { findRun, transcriptOf } from "../../workflows/agent/records.js";
import { lines } from "../shapes.js";
import { runIdInput } from "./inputs.js";
import { readRunStanding, renderRunStanding, runStandingShape } from "./standing.js";

const SHOWN_CHARACTERS = 2000;

export const command = defineCommand({
  details: "Long steps are shortened, except with --json.",
  needs: "read",
  input: runIdInput,
  positional: ["run_id"],
  output: runStandingShape.extend({ transcript: z.array(z.object({ kind: z.string(), text: z.string() })) }),
  async run(input, context) {
    const run = await findRun(context, input, input.run_id);
    return done({ ...(await readRunStanding(context, run)), transcript: await transcriptOf(context.store, run.id) });
  },
  render(run, layout) {
    const steps = run.transcript.map(
      ({ kind, text }) => `${layout.strong(kind)}: ${clip(text, SHOWN_CHARACTERS).replaceAll("\n", "\n  ")}`,
    );
    return renderRunStanding(run, layout, lines(...steps, run.summary !== run.transcript.at(-1)?.text && run.summary));
  },
});
