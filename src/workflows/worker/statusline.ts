import { join } from "node:path";
import { startOfDay } from "../../core/budget.js";
import { ticketName } from "../../core/machines/ticket.js";
import { clip, dollars, oneLine } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import { readLoops } from "../../store/loops.js";
import { readDaySpend } from "../../store/spending.js";
import { replaceFile } from "../files.js";
import { newestUnfinished, pendingApprovals, pendingQuestions } from "../tickets/overview.js";
import { knownIssues, verdictOf } from "./health.js";
import { loopNames } from "./loops.js";
import { liveWorker } from "./state.js";

const PER_ZONE = 4;
const TICKETS = 200;
/** A burst of changes is written once. */
const PAUSE_MS = 500;
/** A running worker writes at least this often, several times over. */
const WORKER_FRESH_SECONDS = 90;

export const statuslineFile = ({ home }: Context): string => join(home, "statusline.txt");

function zone(title: string, items: readonly string[]): string {
  const shown = items.slice(0, PER_ZONE).map((item) => clip(oneLine(item), 70));
  if (items.length > PER_ZONE) shown.push(`+${items.length - PER_ZONE} more`);
  return `${title}: ${shown.join(" · ") || "nothing"}`;
}

/** Three lines: the anchors, what needs action, and what is in flight. */
async function renderStatusline(context: Context, hasWorker: boolean, { wip, time_zone }: Settings): Promise<string> {
  const { store, now } = context;
  const issues = await knownIssues(context);
  const tickets = await newestUnfinished(context, undefined, TICKETS);
  const named = (id: number | null) => (id ? ` ${ticketName(id)}` : "");
  const actions = [
    ...(await pendingApprovals(store, undefined)).map(
      ({ id, action, ticket_id }) => `approval ${id} (${action}${named(ticket_id)})`,
    ),
    ...(await pendingQuestions(store, undefined)).map(
      ({ id, ticket_id }) => `question ${id}${ticket_id ? ` (${ticketName(ticket_id)})` : ""}`,
    ),
    ...issues.map(({ message }) => message),
    ...(await readLoops(store, loopNames)).flatMap(({ enabled, notices }) => (enabled ? notices : [])),
  ];
  const flying = tickets
    .filter(({ activity }) => !activity.stuck)
    .map(({ id, state, activity }) => `${ticketName(id)} ${state}, ${activity.text.split(":")[0]}`);
  const { usd } = await readDaySpend(store, startOfDay(now(), time_zone));
  const anchors = [
    "t3",
    verdictOf(issues),
    hasWorker ? "worker on" : "worker off",
    `wip ${wip}`,
    `${dollars(usd)} today`,
    new Date(now()).toTimeString().slice(0, 5),
  ];
  return `${anchors.join(" · ")}\n${zone("needs you", actions)}\n${zone("in flight", flying)}\n`;
}

/** Each file is replaced in one step. The second holds the time after which `bin/t3-statusline` calls the first stale. */
export async function writeStatusline(context: Context): Promise<string> {
  const settings = await readSettings(context, undefined);
  const hasWorker = Boolean(await liveWorker(context));
  const text = await renderStatusline(context, hasWorker, settings);
  replaceFile(statuslineFile(context), text);
  const freshUntil =
    Math.ceil(context.now() / 1000) + (hasWorker ? WORKER_FRESH_SECONDS : settings.loop_cadence_seconds);
  replaceFile(join(context.home, "statusline.until"), `${freshUntil}\n`);
  return text;
}

/** Keeps the statusline up to date for a worker. A write that fails shows as a stale statusline. */
export function keepStatusline(context: Context) {
  let timer: NodeJS.Timeout | undefined;
  let writing: Promise<unknown> | undefined;
  function refresh() {
    timer = undefined;
    writing = writeStatusline(context).catch(() => {});
  }
  return {
    refreshSoon: () => void (timer ??= setTimeout(refresh, PAUSE_MS)),
    async stop(this: void) {
      clearTimeout(timer);
      await writing;
    },
  };
}
