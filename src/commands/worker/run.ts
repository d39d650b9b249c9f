import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { runWorker } from "../../workflows/worker/worker.js";

export const command = defineCommand({
  details: "It runs the loops and every ticket's due steps until Ctrl-C, which loses nothing.",
  needs: "work",
  input: z.object({}),
  output: z.object({}),
  run: (_input, context) => runWorker(context).then(() => done({})),
  render: () => "The worker has stopped.",
});
