import { registry } from "../../commands/registry.js";
import type { Judgement } from "../../core/guard/inquiry.js";
import { type Action, authorize } from "../../core/permissions.js";
import { hasCode, type Problem } from "../../core/problems.js";
import type { Command } from "../../runtime/command.js";
import { type Caller, type Context, noAudience } from "../../runtime/context.js";
import { readSnapshot, type Snapshot } from "../../workflows/plugin/snapshot.js";
import { parseFlags } from "../cli/flags.js";
import { route } from "../cli/route.js";
import type { Reply } from "./event.js";
import type { Hearing } from "./hook.js";

export type HookCaller = Pick<Caller, "cwd" | "env" | "packageRoot">;

/** What the hook needs the rest of t3 for. */
export interface Backend {
  refresh(): Promise<Snapshot>;
  /** Judges what the guard left open: the commits of a push, and who may run a t3 command. */
  vet(judgement: Judgement): Promise<Problem[]>;
  track(hearing: Hearing): Promise<Reply | undefined>;
  close(): Promise<void>;
}

/** Arguments that do not parse here are t3's to refuse when it runs. */
function furtherNeeds(name: string, command: Command, args: string[]): Action[] {
  try {
    return command.alsoNeeds?.(command.input.parse(parseFlags(name, command, args))) ?? [];
  } catch {
    return [];
  }
}

async function vetCommand(argv: string[]): Promise<Problem[]> {
  const { name, rest, help } = route(argv);
  const command = help ? undefined : await registry.get(name)?.load();
  const verdicts = command
    ? [command.needs, ...furtherNeeds(name, command, rest)].map((action) => authorize("agent", action))
    : [];
  return verdicts
    .filter((verdict) => verdict.answer !== "allow")
    .map(({ reason }) => ({
      code: "not_permitted",
      message: `An agent cannot run t3 ${name} this way: ${reason}.`,
      next: `Ask the user to run t3 ${name} in their own terminal. t3 status shows what waits for them.`,
    }));
}

/** Whoever sets a hook off is an agent, and nobody watches it run. */
export function createBackend(caller: HookCaller, open: (caller: Caller) => Promise<Context>): Backend {
  let opened: Promise<Context> | undefined;
  const context = () =>
    (opened ??= open({
      ...caller,
      actor: "agent",
      hurried: true,
      audience: noAudience,
      signal: new AbortController().signal,
      now: Date.now,
    }));
  return {
    async refresh() {
      const { takeSnapshot } = await import("../../workflows/plugin/take-snapshot.js");
      const whole = await context();
      // What was last known goes on guarding while the store is out of reach.
      return takeSnapshot(whole).catch(
        (error: unknown) => (hasCode(error, "store_unavailable") && readSnapshot(whole.home)) || Promise.reject(error),
      );
    },
    async vet({ commands, pushes, texts }) {
      const problems = (await Promise.all(commands.map(vetCommand))).flat();
      for (const push of pushes)
        problems.push(
          ...(await (await import("../../workflows/plugin/pushes.js")).vetPlainPush(await context(), push)),
        );
      for (const text of texts)
        problems.push(...(await (await import("../../workflows/plugin/pushes.js")).vetText(await context(), text)));
      return problems;
    },
    track: async (hearing) => (await import("./tracking.js")).track(await context(), hearing),
    close: async () => (await opened)?.store.close(),
  };
}
