import { basename, dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { defineCommand } from "../../runtime/command.js";
import { namesIn } from "../../workflows/files.js";
import { IDLE_TIMER, linesOf, logFile, readLogFrom, readLogTail } from "../../workflows/services/logs.js";
import { ticketHere } from "../../workflows/tickets/find.js";
import { ticketOrHere } from "../workspace/shape.js";

const FOLLOW_MS = 100;

export const command = defineCommand({
  needs: "read",
  input: z.object({
    ticket: ticketOrHere,
    service: z.array(z.string()).optional().describe("Only this service"),
    lines: z.int().min(0).default(50).describe("How many earlier lines to show for each"),
    follow: z.boolean().default(false).describe("Keep printing until Ctrl-C"),
  }),
  positional: ["ticket"],
  output: z.array(z.object({ service: z.string(), file: z.string(), lines: z.array(z.string()) })),

  async run({ service, lines, follow, ...input }, context) {
    const job = { context, ticket: await ticketHere(context, input.ticket) };
    const folder = dirname(logFile(job, IDLE_TIMER));
    const known = namesIn(folder)
      .map((file) => basename(file, ".log"))
      .filter((name) => name !== IDLE_TIMER);
    const unknown = service?.find((name) => !known.includes(name));
    if (unknown || known.length === 0) {
      throw badUsage(
        "no_log",
        `There is no log of ${unknown ?? "any service"}.`,
        suggest(unknown ?? "", known, "t3 worktree start starts the services."),
      );
    }
    const logs = (service ?? known).map((name) => ({
      service: name,
      file: logFile(job, name),
      ...readLogTail(logFile(job, name), lines),
    }));
    if (!follow) return done(logs.map(({ service, file, lines }) => ({ service, file, lines })));

    while (!context.signal.aborted) {
      for (const log of logs) {
        const { text, next } = readLogFrom(log.file, log.next);
        for (const line of [...log.lines, ...linesOf(text)]) context.audience.output(`${log.service}  ${line}`);
        Object.assign(log, { lines: [], next });
      }
      await sleep(FOLLOW_MS);
    }
    return done([]);
  },

  render: (logs, { faint }) =>
    logs.flatMap(({ service, lines }) => lines.map((line) => `${faint(service)}  ${line}`)).join("\n"),
});
