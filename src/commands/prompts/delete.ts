import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { deletePrompt } from "../../store/prompts.js";
import { describePrompt, nameInput, promptShape } from "./shape.js";

export const command = defineCommand({
  needs: "erase",
  input: z.object({ name: nameInput }),
  positional: ["name"],
  output: promptShape,
  run: async ({ name }, { store }) => done(describePrompt(await store.write((tx) => deletePrompt(tx, name)))),
  render: ({ name }) => `Deleted ${name}, with all of its versions.`,
});
