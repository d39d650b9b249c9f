import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { ticketName } from "../../core/machines/ticket.js";
import { ifCode } from "../../core/problems.js";
import { clip, count, oneLine } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Ticket } from "../../store/schema.js";
import { ticketHere } from "../tickets/find.js";
import { newestUnfinished, pendingApprovals, pendingQuestions } from "../tickets/overview.js";
import { findCheckout, gitAsker, realPath } from "./checkouts.js";
import { goalsOf } from "./goals.js";
import type { Snapshot } from "./snapshot.js";

const SHOWN = 8;

/** Where a conversation is working. */
export interface Situation {
  ticket: Ticket | undefined;
  overlay: string | undefined;
  /** The overlay's id or, outside any, the repository or folder. */
  place: string;
}

export const ticketIfAny = (context: Context, typed?: string): Promise<Ticket | undefined> =>
  ticketHere(context, typed).catch(ifCode("no_ticket", undefined));

export async function readSituation(context: Context, { repos }: Snapshot): Promise<Situation> {
  const ticket = await ticketIfAny(context);
  const checkout = findCheckout(context.cwd, repos);
  const overlay = ticket?.overlay ?? checkout?.repo?.overlay;
  return { ticket, overlay, place: overlay ?? (checkout ? dirname(checkout.commonDirectory) : realPath(context.cwd)) };
}

const some = (items: readonly string[]) =>
  items.length > SHOWN ? [...items.slice(0, SHOWN), `and ${items.length - SHOWN} more`] : items;

const brief = (text: string) => clip(oneLine(text), 160);

/** A line for each checkout that holds one of the paths, or that is the ticket's. */
export async function surveyCheckouts(
  context: Context,
  { ticket }: Situation,
  { repos }: Snapshot,
  paths: readonly string[],
) {
  const worktrees = await context.store.db
    .selectFrom("worktrees")
    .select("path")
    .where("ticket_id", "=", ticket?.id ?? 0)
    .execute();
  const found = [context.cwd, ...paths, ...worktrees.map(({ path }) => path)]
    .filter((path) => existsSync(path))
    .flatMap((path) => findCheckout(path, repos) ?? []);
  return [...new Map(found.map((checkout) => [checkout.top, checkout])).values()].map(({ top, branch, repo }) => {
    const lines = (...args: string[]) =>
      gitAsker(context.env)(top, ...args)
        ?.split("\n")
        .filter(Boolean) ?? [];
    const files = lines("status", "--porcelain").map((line) => brief(line.slice(3)));
    // With no remote, a commit is safe once the base has it.
    const bases = lines("remote").length > 0 ? [] : (repo?.protectedBranches ?? [branch ?? "HEAD"]);
    const commits = lines(
      "log",
      "--format=%h %s",
      "--ignore-missing",
      "HEAD",
      "--not",
      "--remotes",
      ...bases,
      "--",
    ).map(brief);
    const holds = [
      files.length > 0 && `${count(files.length, "uncommitted file")} (${some(files).join(", ")})`,
      commits.length > 0 && `${count(commits.length, "unpushed commit")} (${some(commits).join("; ")})`,
    ].filter(Boolean);
    const text = `${top}, on ${branch ?? "no branch"}: ${holds.join(" and ") || "nothing uncommitted or unpushed"}`;
    return { text, isStranded: holds.length > 0 };
  });
}

/** What a conversation would otherwise have to find out again. */
export async function describeWork(
  context: Context,
  situation: Situation,
  snapshot: Snapshot,
  edited: readonly string[],
): Promise<string> {
  const { ticket, overlay } = situation;
  const sections = {
    "This ticket": ticket
      ? [`${ticketName(ticket.id)} is ${ticket.state}. t3 ticket show ${ticketName(ticket.id)} has its timeline.`]
      : [],
    Checkouts: (await surveyCheckouts(context, situation, snapshot, edited)).map(({ text }) => text),
    // A title may be a stranger's words, so it is quoted and kept short.
    "In flight": (await newestUnfinished(context, overlay, SHOWN + 1)).map(
      ({ id, title, state, activity }) =>
        `${ticketName(id)} ${JSON.stringify(clip(oneLine(title), 80))} is ${state}, ${brief(activity.text)}`,
    ),
    "Waiting for the user": [
      ...(await pendingApprovals(context.store, overlay)).map(({ id, summary }) => `approval ${id}: ${brief(summary)}`),
      ...(await pendingQuestions(context.store, overlay)).map(
        ({ id, question }) => `question ${id}: ${brief(question)}`,
      ),
    ],
    Goals: (await goalsOf(context, [context.cwd, ...edited])).map(({ name, command }) => `${name}: ${brief(command)}`),
  };
  return Object.entries(sections)
    .filter(([, items]) => items.length > 0)
    .map(([title, items]) => [`${title}:`, ...some(items).map((item) => `- ${item}`)].join("\n"))
    .join("\n");
}
