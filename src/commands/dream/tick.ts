import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findScope } from "../../workflows/agent/workplace.js";
import { dreamIfDue } from "../../workflows/learning/dream/tick.js";
import { describePass, passShape, renderPass, unlessRejected } from "./shape.js";

const reasons = {
  off: "Dreaming is off. t3 config set dream_enabled true turns it on, and t3 dream run makes one pass.",
  not_due: "There has been a pass since 04:00.",
};

export const command = defineCommand({
  details: "The worker's dream loop does this for every overlay.",
  needs: "work",
  input: z.object({}),
  output: z.object({ skipped: z.enum(["off", "not_due"]).nullable(), pass: passShape.nullable() }),
  async run(_input, context) {
    const pass = await dreamIfDue(context, (await findScope(context, {})).overlay);
    if (typeof pass === "string") return done({ skipped: pass, pass: null });
    return unlessRejected(pass, { skipped: null, pass: describePass(pass) });
  },
  render: ({ skipped, pass }, layout) => (pass ? renderPass(pass, layout) : reasons[skipped ?? "off"]),
});
