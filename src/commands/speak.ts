import * as z from "zod";
import { done, failed } from "../core/problems.js";
import { clip, oneLine } from "../core/text.js";
import { defineCommand } from "../runtime/command.js";
import { readSettings } from "../runtime/settings.js";

const voices = [
  { program: "say", args: [] },
  { program: "espeak-ng", args: ["--stdin"] },
];

export const command = defineCommand({
  details: "It does nothing until the speak setting is true. It uses say on macOS, and espeak-ng elsewhere.",
  needs: "work",
  input: z.object({ text: z.array(z.string()).min(1).describe("What to say") }),
  positional: ["text"],
  output: z.object({ spoken: z.boolean() }),

  async run({ text }, context) {
    if (!(await readSettings(context, undefined)).speak) return done({ spoken: false });
    const processes = await context.adapters.processes();
    const voice = voices.find(({ program }) => processes.find(program, context.env));
    if (!voice) throw failed("no_voice", "Neither say nor espeak-ng is installed.", "Install espeak-ng.");
    // Both programs take text in double brackets as commands.
    const input = clip(
      oneLine(text.join(" "))
        .replace(/https?:\/\/\S+/g, "a link")
        .replace(/[[\]*_`#]/g, " "),
      2000,
    );
    const { code, log } = await processes.supervise({
      ...voice,
      input,
      cwd: "/",
      env: context.env,
      signal: context.signal,
      timeoutMs: 300_000,
    });
    if (code !== 0)
      throw failed(
        "no_voice",
        `${voice.program} failed: ${clip(log.trim(), 300)}`,
        "Check that this machine can play sound.",
      );
    return done({ spoken: true });
  },

  render: ({ spoken }) => (spoken ? "" : "Speech is off. t3 config set speak true turns it on."),
});
