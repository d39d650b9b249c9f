import { isCancel, select, text } from "@clack/prompts";
import { conductOf } from "../../core/posture.js";
import type { Waiting } from "../../core/problems.js";
import { inert } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { currentPosture } from "../../runtime/posture.js";
import { readSettings } from "../../runtime/settings.js";
import type { Host } from "./host.js";

/** Runs a command, and says whether it succeeded. Its output is shown if `show` is set, or if it fails. */
export type RunCommand = (
  name: string,
  input: Record<string, unknown>,
  options?: { show: boolean },
) => Promise<boolean>;

/** Puts an approval or question to the person at the terminal. False if they leave it for later. */
export async function askPerson(host: Host, { kind, id, message }: Waiting, run: RunCommand): Promise<boolean> {
  const terminal = { input: host.stdin, output: host.stderr, signal: host.signal };
  async function askForText(prompt: string) {
    const answer = await text({ message: prompt, ...terminal });
    return isCancel(answer) ? undefined : answer?.trim() || undefined;
  }

  if (kind === "question") {
    host.stderr.write(`\n${inert(message)}\n`);
    const answer = await askForText("Your answer (leave it empty to answer later)");
    return answer !== undefined && run("questions answer", { id, answer });
  }

  host.stderr.write("\n");
  if (!(await run("approvals show", { id }, { show: true }))) return false;
  // The first choice is the harmless one, in case a stray Enter is waiting in the terminal's buffer.
  const choice = await select({
    message: `${inert(message)}?`,
    options: [
      { value: "later", label: "Decide later" },
      { value: "approve", label: "Approve" },
      { value: "feedback", label: "Send it back with feedback" },
      { value: "deny", label: "Deny" },
    ],
    ...terminal,
  });
  if (choice === "approve" || choice === "deny") return run(`approvals ${choice}`, { id });
  const feedback = choice === "feedback" ? await askForText("What should change?") : undefined;
  return feedback !== undefined && run("approvals deny", { id, feedback });
}

/** Somebody who has said that they are away may well have left a terminal open. */
export const isAskingNow = async (context: Context): Promise<boolean> =>
  conductOf[currentPosture(await readSettings(context, undefined), context.now()).posture].asksNow;
