import { failed } from "../core/problems.js";
import { clip, oneLine } from "../core/text.js";
import type { Context } from "../runtime/context.js";
import { readSettings } from "../runtime/settings.js";

const MAX_CHARACTERS = 2000;
const TIMEOUT_MS = 300_000;

const voices = [
  { program: "say", args: [] },
  { program: "espeak-ng", args: ["--stdin"] },
];

/** Nobody wants a URL or Markdown spelled out, and both programs take text in double brackets as commands. */
const speakable = (text: string) =>
  clip(oneLine(text.replace(/https?:\/\/\S+/g, "a link").replace(/[[\]*_`#]/g, " ")), MAX_CHARACTERS);

/** Reads text aloud. False if speech is off. */
export async function speak(context: Context, text: string): Promise<boolean> {
  const { adapters, env, signal } = context;
  if (!(await readSettings(context, undefined)).speak) return false;
  const processes = await adapters.processes();
  const voice = voices.find(({ program }) => processes.find(program, env));
  if (!voice) throw failed("no_voice", "Neither say nor espeak-ng is installed.", "Install espeak-ng.");
  const launch = { ...voice, input: speakable(text), cwd: "/", env, signal, timeoutMs: TIMEOUT_MS };
  const { code, log } = await processes.supervise(launch);
  // With no sound device, espeak-ng complains and still exits 0.
  const complaint = /^error: .*/m.exec(log)?.[0];
  if (code === 0 && !complaint) return true;
  const message = `${voice.program} could not speak: ${complaint ?? clip(oneLine(log), 300)}`;
  throw failed("no_voice", message, "Check that this machine can play sound.");
}
