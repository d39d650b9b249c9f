import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { answerQuestion } from "../../store/questions.js";
import { idInput, wordsInput } from "../shapes.js";
import { describeQuestion, questionShape, whatFollows } from "./shape.js";

export const command = defineCommand({
  needs: "decide",
  input: z.object({
    id: idInput.describe("The question's number"),
    answer: wordsInput.describe("Your answer, in quotes"),
  }),
  positional: ["id", "answer"],
  output: questionShape,
  run: async ({ id, answer }, { store }) =>
    done(describeQuestion(await store.write((tx) => answerQuestion(tx, id, answer)))),
  render: ({ ticket }) => `Answered. ${whatFollows(ticket)}`,
});
