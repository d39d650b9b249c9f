import { likeness, type Topics, topicsOf } from "../../../core/learning/likeness.js";
import { ticketName } from "../../../core/machines/ticket.js";
import { clip, oneLine } from "../../../core/text.js";
import { dreamsOf } from "../../../store/dreams.js";
import { recordEvalCandidate } from "../../../store/scenarios.js";
import type { Reader, Transaction } from "../../../store/store.js";
import { suggestTicket } from "../issues.js";
import { readSetbacks, type Setback } from "../setbacks.js";
import { suggest } from "../suggest.js";

/** The same complaint, on several tickets of one repository. */
export interface Gap {
  repo: string;
  summary: string;
  seen: Setback[];
}

const RECURRING = 3;
const SAME_COMPLAINT = 0.5;
const MOST_RAISED = 5;

/** A review has a complaint in each finding. Of a log, the first line that names an error stands for it, or else the last. */
function complaintsIn({ source, text }: Setback): string[] {
  const lines = text.split("\n").filter((line) => line.trim());
  switch (source) {
    case "review":
      return lines.flatMap((line) => /^- (?:\S+: )?(.+)/.exec(line)?.[1] ?? []);
    case "reviewer":
      return [lines.filter((line) => !line.endsWith("wrote on the pull request:")).join(" ")];
    case "person":
      return [text];
    case "conflict":
      return [];
    default: {
      // Every log ends by saying how its command exited, which tells no two failures apart.
      const telling = lines.filter((line) => !/\bexit (code|status):? \d+\W*$/i.test(line));
      const named = telling.find((line) => /error\b/i.test(line));
      return named ? [named] : telling.slice(-1);
    }
  }
}

/** The most frequent first, without any that an earlier pass has raised. */
export async function findGaps(reader: Reader, overlay: string, since: number): Promise<Gap[]> {
  const gaps: (Gap & { topics: Topics })[] = [];
  for (const setback of await readSetbacks(reader, { overlay }, since)) {
    for (const text of complaintsIn(setback).map((complaint) => clip(oneLine(complaint), 300))) {
      const topics = topicsOf(text);
      const gap = gaps.find((other) => other.repo === setback.repo && likeness(other.topics, topics) >= SAME_COMPLAINT);
      if (!gap) gaps.push({ repo: setback.repo, summary: text, topics, seen: [{ ...setback, text }] });
      else if (!gap.seen.some(({ ticket }) => ticket === setback.ticket)) gap.seen.push({ ...setback, text });
    }
  }
  const earlier = await dreamsOf(reader, overlay).select("data").execute();
  const raised = earlier.flatMap(({ data }) => data.gaps.map(topicsOf));
  return gaps
    .filter(
      ({ seen, topics }) => seen.length >= RECURRING && raised.every((old) => likeness(old, topics) < SAME_COMPLAINT),
    )
    .sort((a, b) => b.seen.length - a.seen.length)
    .slice(0, MOST_RAISED);
}

/** As a ticket that waits for approval, whose number it gives, and as an eval candidate. */
export async function raiseGap(tx: Transaction, machine: string, overlay: string, { repo, summary, seen }: Gap) {
  const ticket = seen.at(-1)?.ticket ?? null;
  const fromStranger = seen.some((setback) => setback.fromStranger);
  const body = [
    `Work was sent back for this on ${seen.length} tickets:`,
    seen
      .slice(-20)
      .map((setback) => `- ${ticketName(setback.ticket)}, ${setback.source}: ${setback.text}`)
      .join("\n"),
    "Remove the cause, or add a check that catches it before review.",
  ].join("\n\n");
  await recordEvalCandidate(tx, { overlay, summary, ticket_id: ticket });
  const suggestion = suggestTicket(repo, `Stop this recurring: ${summary}`, body, fromStranger);
  return suggest(tx, { machine, overlay, ticket, fromStranger, unasked: false }, suggestion);
}
