import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { openConversation } from "../../workflows/plugin/conversation.js";
import { leaveHandover } from "../../workflows/plugin/handovers.js";
import { describeWork, readSituation } from "../../workflows/plugin/situation.js";
import { takeSnapshot } from "../../workflows/plugin/take-snapshot.js";
import { lines, paragraphs, wordsInput } from "../shapes.js";
import { describeHandover, handoverShape } from "./shape.js";

export const command = defineCommand({
  details:
    "t3 adds the state of the checkouts, the tickets in flight and what waits for you. The next engaged conversation in this overlay gets it all, once. It moves no files, so commit or push first if the work is to go on elsewhere.",
  needs: "work",
  input: z.object({
    note: wordsInput.optional().describe("What t3 cannot see: the aim, what was tried, and the next step"),
    to: z.string().trim().min(1).optional().describe("The id of the Claude Code conversation that is to get it"),
  }),
  output: handoverShape,

  async run({ note, to = null }, context) {
    const author = context.env.CLAUDE_CODE_SESSION_ID ?? null;
    const snapshot = await takeSnapshot(context);
    const situation = await readSituation(context, snapshot);
    const edited = author ? openConversation(context.home, author).recall("edited") : [];
    const brief = paragraphs(note, await describeWork(context, situation, snapshot, edited));
    if (!brief) throw badUsage("nothing_to_hand_over", "t3 sees no work here.", "Say what it is with --note TEXT.");
    const { place } = situation;
    return done(
      describeHandover(await leaveHandover(context, { kind: "handover", place, author, addressee: to, brief })),
    );
  },

  render: ({ id, to, place }) =>
    lines(
      `Handover ${id} waits for ${to ? `the conversation ${to}` : `the next engaged conversation in ${place}`}.`,
      `Another runtime takes it as its prompt: codex "$(t3 handover take ${id})"`,
    ),
});
