import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { pendingQuestions } from "../../workflows/tickets/overview.js";
import { lines, namedOverlay, paragraphs } from "../shapes.js";
import { describeQuestion, questionShape } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({ all: z.boolean().default(false).describe("Include those that are answered or withdrawn") }),
  output: z.array(questionShape),
  run: async ({ all }, context) =>
    done((await pendingQuestions(context.store, await namedOverlay(context), all)).map(describeQuestion)),
  render: (questions, { strong, state }) =>
    paragraphs(
      ...questions.map((row) =>
        lines(
          `${strong(`Question ${row.id}`)} ${row.ticket ? `about ${row.ticket}` : "from a conversation"} is ${state(row.state)}`,
          row.question,
          row.answer && `Answer: ${row.answer}`,
        ),
      ),
    ) || "No question waits for you.",
});
