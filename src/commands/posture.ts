import * as z from "zod";
import { conductOf, postures } from "../core/posture.js";
import { badUsage, done } from "../core/problems.js";
import { isoTime } from "../core/time.js";
import { defineCommand } from "../runtime/command.js";
import { currentPosture } from "../runtime/posture.js";
import { readSettings, writeSetting } from "../runtime/settings.js";
import { lines } from "./shapes.js";
import { parseUntil } from "./since.js";

export const command = defineCommand({
  details:
    "Reachable asks you at once, and reminds you. Unattended stores questions and sends them to Slack once. Holiday sends nothing, and takes on no new work.",
  needs: "read",
  alsoNeeds: ({ posture }) => (posture ? ["configure"] : []),
  input: z.object({
    posture: z
      .enum([...postures, "auto"])
      .optional()
      .describe("reachable, unattended, holiday, or auto to follow posture_schedule"),
    until: z.string().min(1).optional().describe("When to go back to auto: a date, or a span such as 8h"),
  }),
  positional: ["posture"],
  output: z.object({
    posture: z.enum(postures),
    source: z.enum(["hand", "schedule", "default"]),
    until: z.string().nullable(),
  }),

  async run({ posture, until }, context) {
    if (until && (!posture || posture === "auto"))
      throw badUsage("bad_usage", "--until needs a posture.", "t3 posture holiday --until 14d");
    if (posture) {
      await writeSetting(context, undefined, "posture_until", until && isoTime(parseUntil(until, context.now())));
      await writeSetting(context, undefined, "posture", posture === "auto" ? undefined : posture);
    }
    const settings = await readSettings(context, undefined);
    const current = currentPosture(settings, context.now());
    return done({ ...current, until: current.source === "hand" ? settings.posture_until : null });
  },

  render({ posture, source, until }, { strong, time }) {
    const { asksNow, takesNewWork } = conductOf[posture];
    return lines(
      `${strong(posture)}, ${{ hand: "set by hand", schedule: "by the schedule", default: "by default" }[source]}${until ? ` until ${time(until)}` : ""}.`,
      !asksNow && `Questions wait for you in t3 questions list${takesNewWork ? "" : ", and no new work is taken on"}.`,
    );
  },
});
