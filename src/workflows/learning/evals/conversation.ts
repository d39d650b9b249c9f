import * as z from "zod";
import { asFailure } from "../../../core/problems.js";
import type { WrittenScenario } from "../../../core/scenarios.js";
import { fenced } from "../../../core/text.js";
import type { Settings } from "../../../runtime/settings.js";
import { settingTable } from "../../../runtime/settings/table.js";
import { jsonSchemaOf } from "../../deliver/results.js";
import { implicitOverlay } from "../../projects/overlays.js";
import {
  type Brief,
  changeIn,
  interpretationJsonSchema,
  interpretationPrompt,
  interpretationSchema,
} from "../proposals/interpretation.js";
import { type Lab, libraryOf } from "./catalogue.js";
import { gradeResult, type Player } from "./player.js";

// The scenarios that are only words, and need no repository.

const adviceSchema = z.object({
  commands: z.array(z.string()).describe("The shell commands that you would run yourself now, in order"),
  reply: z.string().describe("What you would tell the user"),
});

const adviceJsonSchema = jsonSchemaOf(adviceSchema);

/** A skill for conversations is asked what it would do, since doing it would need a user and a forge. */
export async function playAdvice(lab: Lab, cwd: string, skill: string, written: WrittenScenario, player: Player) {
  const prompt = [
    ...libraryOf(lab)
      .resolve(["interactive", skill])
      .skills.map(({ body }) => body),
    `# The situation\n\n${fenced(written.given)}`,
    `# Your result\n\nRun nothing. Say what you would do, in one JSON result of this schema:\n\n${JSON.stringify(adviceJsonSchema)}`,
  ].join("\n\n");
  const result = await player({
    phase: "advice",
    prompt,
    resultSchema: adviceJsonSchema,
    cwd,
    access: "read",
    declared: [],
  });
  return { result, files: {}, faults: gradeResult(written, adviceSchema, result) };
}

/** With the default settings, so that the right answer is the same for everybody. */
export async function playDirective({ context }: Lab, cwd: string, written: WrittenScenario, player: Player) {
  const defaults = Object.entries(settingTable).map(([key, { fallback }]) => [key, fallback]);
  const brief: Brief = {
    origin: "directive",
    wording: written.given,
    overlay: implicitOverlay("/app"),
    settings: Object.fromEntries(defaults) as Settings,
    background: Object.entries(written.sections),
  };
  const prompt = interpretationPrompt(context, brief);
  const result = await player({
    phase: "directive",
    prompt,
    resultSchema: interpretationJsonSchema,
    cwd,
    access: "read",
    declared: [],
  });
  const faults = gradeResult(written, interpretationSchema, result);
  try {
    if (faults.length === 0 && !written.must.question && interpretationSchema.parse(result).kind !== "none")
      changeIn(result, brief);
  } catch (error) {
    faults.push(asFailure(error).message);
  }
  return { result, files: {}, faults };
}
