import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { savePrompt } from "../../store/prompts.js";
import { wordsInput } from "../shapes.js";
import { describePrompt, nameInput, promptShape } from "./shape.js";

export const command = defineCommand({
  details: "Each change is a new version, and the earlier ones are kept. Every overlay shares the prompts.",
  needs: "configure",
  input: z.object({
    name: nameInput,
    template: wordsInput.describe("Its text, in which {{name}} or {{name=default}} is a parameter"),
    description: z.string().trim().max(200).optional().describe("What it is for"),
  }),
  positional: ["name", "template"],
  output: promptShape,
  run: async ({ name, template, description }, { store }) =>
    done(describePrompt(await store.write((tx) => savePrompt(tx, name, template, description)))),
  render: ({ name, version }) => `${name} is at version ${version}.`,
});
