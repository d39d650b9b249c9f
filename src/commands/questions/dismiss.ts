import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { dismissQuestion } from "../../store/questions.js";
import { idInput } from "../shapes.js";
import { describeQuestion, questionShape, whatFollows } from "./shape.js";

export const command = defineCommand({
  details:
    "An agent that asked is told to use its own judgement. A question of t3's own, about a check or CI, leaves its ticket stopped until you deliver it again.",
  needs: "decide",
  input: z.object({ id: idInput.describe("The question's number") }),
  positional: ["id"],
  output: questionShape,
  run: async ({ id }, { store }) => done(describeQuestion(await store.write((tx) => dismissQuestion(tx, id)))),
  render: ({ id, ticket }) => `Dismissed question ${id}. ${whatFollows(ticket)}`,
});
