import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { ticketName } from "../../core/machines/ticket.js";
import type { Job } from "../job.js";

const CHUNK_BYTES = 1 << 20;

/** The name under which a stack's idle timer is on record, as a service of no repository. */
export const IDLE_TIMER = "idle timer";

export const logFile = (job: Pick<Job, "context" | "ticket">, service: string): string =>
  join(job.context.home, "logs", ticketName(job.ticket.id), `${service}.log`);

/** Up to a megabyte of a log from an offset, ending at a whole line where there is one, and where to go on from. */
export function readLogFrom(file: string, offset: number): { text: string; next: number } {
  const size = existsSync(file) ? statSync(file).size : 0;
  if (offset >= size) return { text: "", next: size };
  const bytes = Buffer.alloc(Math.min(size - offset, CHUNK_BYTES));
  const descriptor = openSync(file, "r");
  readSync(descriptor, bytes, 0, bytes.length, offset);
  closeSync(descriptor);
  const length = bytes.lastIndexOf("\n") + 1 || bytes.length;
  return { text: bytes.toString("utf8", 0, length), next: offset + length };
}

export const linesOf = (text: string): string[] => (text ? text.replace(/\n$/, "").split("\n") : []);

/** The last lines of a log, out of its last megabyte, and where to follow it from. */
export function readLogTail(file: string, count: number): { lines: string[]; next: number } {
  const { text, next } = readLogFrom(file, existsSync(file) ? Math.max(0, statSync(file).size - CHUNK_BYTES) : 0);
  return { lines: count > 0 ? linesOf(text).slice(-count) : [], next };
}
