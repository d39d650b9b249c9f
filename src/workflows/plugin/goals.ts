import { existsSync } from "node:fs";
import { agentEnvironment } from "../../core/environment.js";
import { isWithin } from "../../core/paths.js";
import { badUsage } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { count, fenced, firstLine, inert, tail } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import type { Schema } from "../../store/schema.js";
import { findCheckout, realPath } from "./checkouts.js";
import type { Conversation } from "./conversation.js";

/** Claude Code gives the Stop hook ten minutes. */
const ALL_CHECKS_MS = 570_000;

export type Goal = Schema["goals"];

export const listGoals = ({ store }: Context): Promise<Goal[]> =>
  store.db.selectFrom("goals").selectAll().orderBy("name").execute();

export async function setGoal(context: Context, name: string, command: string): Promise<Goal> {
  const dir = findCheckout(context.cwd, [])?.top ?? realPath(context.cwd);
  const goal = { name, dir, command, created_at: context.now() };
  await context.store.write(async (tx) => {
    await tx.db.deleteFrom("goals").where("name", "=", name).execute();
    await tx.db.insertInto("goals").values(goal).execute();
    await tx.log({ kind: "goal.set", message: `The goal ${name} is ${command}, in ${dir}` });
  });
  return goal;
}

const appliesTo = (places: readonly string[]) => (goal: Goal) =>
  places.some((place) => isWithin(realPath(place), goal.dir));

/** Without a name, it clears those that apply where the caller is. */
export async function clearGoals(context: Context, name: string | undefined): Promise<Goal[]> {
  const all = await listGoals(context);
  const goals = all.filter(name ? (goal) => goal.name === name : appliesTo([context.cwd]));
  if (name && goals.length === 0) {
    const names = all.map((goal) => goal.name);
    throw badUsage("unknown_goal", `There is no goal ${name}.`, suggest(name, names, "t3 goal list shows them."));
  }
  await context.store.write(async (tx) => {
    for (const goal of goals) {
      await tx.db.deleteFrom("goals").where("name", "=", goal.name).execute();
      await tx.log({ kind: "goal.cleared", message: `The goal ${goal.name} was cleared` });
    }
  });
  return goals;
}

export const goalsOf = async (context: Context, places: readonly string[]): Promise<Goal[]> =>
  (await listGoals(context)).filter(appliesTo(places)).filter(({ dir }) => existsSync(dir));

/** A check runs code that the agent wrote, so it gets none of the user's tokens. */
async function whyRed(context: Context, { name, dir, command }: Goal, timeoutMs: number): Promise<string[]> {
  const launch = { program: "/bin/sh", args: ["-c", command], cwd: dir, env: agentEnvironment(context.env), timeoutMs };
  const { code, log, timedOut } = await (await context.adapters.processes()).supervise(launch);
  if (code === 0 && !timedOut) return [];
  const output = log.trim() && `\n${fenced(tail(inert(log), 1500))}`;
  return [
    `The goal ${name} is red: \`${command}\` ${timedOut ? "ran out of time" : `exited ${code}`} in ${dir}.${output}`,
  ];
}

/** Whether a turn may end. A red goal holds it only so many times, and then the user is told instead. */
export async function gateStop(
  context: Context,
  conversation: Conversation,
  overlay: string | undefined,
): Promise<{ hold: string } | { warning: string } | undefined> {
  const goals = await goalsOf(context, [context.cwd, ...conversation.recall("edited")]);
  const { goal_max_blocks, command_timeout_seconds } = await readSettings(context, overlay);
  const timeoutMs = Math.min(command_timeout_seconds * 1000, ALL_CHECKS_MS / goals.length);
  const red = [];
  for (const goal of goals) red.push(...(await whyRed(context, goal, timeoutMs)));
  if (red.length === 0) {
    conversation.forget("blocked");
    return undefined;
  }

  const blocks = conversation.recall("blocked").length;
  if (blocks >= goal_max_blocks)
    return {
      warning: `t3: the turn ended unfinished after ${count(blocks, "reminder")}. ${red.map(firstLine).join(" ")}`,
    };
  conversation.remember("blocked", String(blocks + 1));
  const advice = `The work is not done. Fix the cause, without weakening the check. If you cannot, say plainly that the goal is red, and why. (Reminder ${blocks + 1} of ${goal_max_blocks}.)`;
  return { hold: [...red, advice].join("\n\n") };
}
