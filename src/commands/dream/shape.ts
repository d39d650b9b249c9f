import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { done, type Result, setbackOf } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";
import type { Layout } from "../../runtime/command.js";
import { type Pass, rejectionOf } from "../../workflows/learning/dream/dream.js";
import { lines, paragraphs } from "../shapes.js";

const SHOWN = 20;

const removed = z.object({ memory_id: z.int(), content: z.string() });

export const passShape = z.object({
  dream_id: z.int().nullable().describe("Null if nothing was written"),
  memories: z.int().describe("How many there were before"),
  merged: z.array(removed.extend({ into: z.int() })),
  faded: z.array(removed),
  linked: z.array(z.array(z.int())),
  gaps: z.array(z.object({ summary: z.string(), tickets: z.array(z.string()), approval: z.int().nullable() })),
});

type Described = z.output<typeof passShape>;

export const describePass = ({ id, memories, merged, faded, linked, gaps }: Pass): Described => ({
  dream_id: id,
  memories,
  merged: merged.map(({ memory, into }) => ({ memory_id: memory.id, content: memory.content, into: into.id })),
  faded: faded.map(({ id: memory_id, content }) => ({ memory_id, content })),
  linked: linked.map((pair) => pair.map((memory) => memory.id)),
  gaps: gaps.map(({ summary, seen, approval = null }) => ({
    summary,
    approval,
    tickets: seen.map(({ ticket }) => ticketName(ticket)),
  })),
});

export const unlessRejected = <T>(pass: Pass, value: T): Result<T> =>
  pass.lost.length > 0 ? setbackOf(rejectionOf(pass)) : done(value);

export function renderPass({ dream_id, memories, merged, faded, linked, gaps }: Described, { table, faint }: Layout) {
  const rows = [
    ...faded.map(({ memory_id, content }) => [String(memory_id), "faded", content]),
    ...merged.map(({ memory_id, into, content }) => [String(memory_id), `merged into ${into}`, content]),
  ];
  const tally = `Memories: ${memories}. Merged: ${merged.length}. Faded: ${faded.length}. New links: ${linked.length}.`;
  const canUndo = rows.length + linked.length > 0 && "The recall check passed. t3 dream undo takes this back.";
  return paragraphs(
    lines(
      rows.length > 0 && table(rows.slice(0, SHOWN).map((row) => row.map((cell) => clip(oneLine(cell), 100)))),
      rows.length > SHOWN && faint(`… and ${rows.length - SHOWN} more, which --json lists`),
    ),
    lines(...gaps.map(({ summary, tickets }) => `Recurring on ${tickets.join(", ")}: ${summary}`)),
    lines(tally, dream_id === null ? "The recall check passed. This was a dry run, and nothing has changed." : canUndo),
  );
}
