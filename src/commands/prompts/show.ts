import { createPatch, OMIT_HEADERS } from "diff";
import * as z from "zod";
import { done } from "../../core/problems.js";
import { isoTime } from "../../core/time.js";
import { defineCommand } from "../../runtime/command.js";
import { readPrompt } from "../../store/prompts.js";
import { lines, paragraphs } from "../shapes.js";
import { describePrompt, promptShape, versionInput } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: versionInput,
  positional: ["name"],
  output: promptShape.extend({
    template: z.string(),
    change: z.string().describe("A diff from the version before. Empty for the first."),
    versions: z.array(z.object({ version: z.int(), saved_at: z.string() })).describe("Newest first"),
  }),

  async run({ name, version }, { store }) {
    const { prompt, versions } = await readPrompt(store, name, version);
    const before = versions.find((each) => each.version < prompt.version)?.template;
    const options = { headerOptions: OMIT_HEADERS };
    return done({
      ...describePrompt(prompt),
      template: prompt.template,
      change: before ? createPatch(name, `${before}\n`, `${prompt.template}\n`, "", "", options).trimEnd() : "",
      versions: versions.map((each) => ({ version: each.version, saved_at: isoTime(each.created_at) })),
    });
  },

  render: ({ name, version, description, template, change, versions }, { strong, diff, table, time }) =>
    paragraphs(
      lines(strong(`${name}, version ${version}`), description),
      template,
      change && lines(strong(`Changed from version ${version - 1}`), diff(change)),
      table(
        versions.map((each) => [String(each.version), time(each.saved_at)]),
        ["version", "saved"],
      ),
    ),
});
