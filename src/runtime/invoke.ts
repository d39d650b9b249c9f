import { type Action, authorize } from "../core/permissions.js";
import { plainly } from "../core/plainly.js";
import { Failure, refused, type Result, setbackOf } from "../core/problems.js";
import { type Command, spelling } from "./command.js";
import type { Context } from "./context.js";

function parseInput(name: string, command: Command, raw: Record<string, unknown>) {
  const parsed = command.input.safeParse(raw, { error: plainly });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path: [key = ""], message }) => {
    const word = spelling(command, String(key));
    return {
      code: "bad_usage",
      message: raw[String(key)] === undefined ? `${word} is missing.` : `${word}: ${message}.`,
      next: `t3 ${name} --help`,
    };
  });
  throw new Failure("usage", problems);
}

async function requirePermission(context: Context, name: string, action: Action) {
  const verdict = authorize(context.actor, action);
  if (verdict.answer === "allow") return;
  const message = `An agent cannot run t3 ${name} this way: ${verdict.reason}.`;
  await context.store.write((tx) => tx.log({ kind: "command.refused", message, data: { command: name, action } }));
  throw refused("not_permitted", message, "Ask the user to run it in their own terminal.");
}

/** Every surface runs commands through here: validate, authorize, run. It never throws. */
export async function invoke(
  name: string,
  command: Command,
  raw: Record<string, unknown>,
  context: Context,
): Promise<Result<unknown>> {
  try {
    const input = parseInput(name, command, raw);
    for (const action of [command.needs, ...(command.alsoNeeds?.(input) ?? [])]) {
      await requirePermission(context, name, action);
    }
    return await command.run(input, context);
  } catch (error) {
    return setbackOf(error);
  }
}
