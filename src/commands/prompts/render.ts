import * as z from "zod";
import { done } from "../../core/problems.js";
import { fillTemplate } from "../../core/prompt-template.js";
import { defineCommand } from "../../runtime/command.js";
import { readPrompt } from "../../store/prompts.js";
import { versionInput } from "./shape.js";

const pairOf = (text: string) => [text.slice(0, text.indexOf("=")), text.slice(text.indexOf("=") + 1)] as const;

export const command = defineCommand({
  details: "It prints the text and nothing else. A missing or unknown parameter is an error.",
  needs: "read",
  input: versionInput.extend({
    arg: z.array(z.string().regex(/^\w+=/, "write NAME=VALUE")).optional().describe("A parameter, as NAME=VALUE"),
  }),
  positional: ["name"],
  output: z.object({ name: z.string(), version: z.int(), text: z.string() }),

  async run({ name, version, arg = [] }, { store }) {
    const { prompt } = await readPrompt(store, name, version);
    return done({ name, version: prompt.version, text: fillTemplate(prompt.template, new Map(arg.map(pairOf))) });
  },

  render: ({ text }) => text,
});
