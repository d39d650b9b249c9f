import * as z from "zod";
import { activityKinds, ticketName, ticketStates } from "../core/machines/ticket.js";
import { done } from "../core/problems.js";
import { clip, oneLine } from "../core/text.js";
import { defineCommand } from "../runtime/command.js";
import { listOffers } from "../workflows/maintainer/digest.js";
import { stoppedBy } from "../workflows/tickets/activity.js";
import {
  countWork,
  newestUnfinished,
  pendingApprovals,
  pendingQuestions,
  plansToRead,
  stoppedSteps,
} from "../workflows/tickets/overview.js";
import { lines, namedOverlay, paragraphs, waitingShape } from "./shapes.js";

const SHOWN = 20;

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.object({
    approvals: z.array(
      z.object({ id: z.int(), ticket: z.string().nullable(), title: z.string().nullable(), summary: z.string() }),
    ),
    questions: z.array(z.object({ id: z.int(), ticket: z.string().nullable(), question: z.string() })),
    maintainer: z
      .array(z.object({ ticket: z.string(), summary: z.string() }))
      .describe("The maintainer's work that waits for you to accept it"),
    plans: z.array(z.object({ ticket: z.string(), title: z.string() })).describe("Those that stopped at --until plan"),
    stopped: z
      .array(z.object({ ticket: z.string(), title: z.string(), reason: z.string() }))
      .describe("Every ticket that failed or reached a cap, however old"),
    in_flight: z
      .array(
        z.object({
          ticket: z.string(),
          title: z.string(),
          state: z.string(),
          activity: z.string(),
          activity_kind: z.enum(activityKinds),
          stuck: z.boolean().describe("It failed or reached a cap, and needs a person"),
          waiting: waitingShape.nullable(),
        }),
      )
      .describe(`The newest ${SHOWN} unfinished tickets`),
    counts: z.partialRecord(z.enum(ticketStates), z.int()).describe("How many tickets are in each state"),
  }),

  async run(_input, context) {
    const overlay = await namedOverlay(context);
    return done({
      approvals: (await pendingApprovals(context.store, overlay)).map(({ id, ticket_id, title, summary }) => ({
        id,
        ticket: ticket_id ? ticketName(ticket_id) : null,
        title,
        summary,
      })),
      questions: (await pendingQuestions(context.store, overlay)).map(({ id, ticket_id, question }) => ({
        id,
        ticket: ticket_id ? ticketName(ticket_id) : null,
        question,
      })),
      maintainer: await listOffers(context, overlay),
      plans: (await plansToRead(context.store, overlay)).map(({ id, title }) => ({ ticket: ticketName(id), title })),
      stopped: (await stoppedSteps(context.store, overlay)).map(({ ticket, title, waiting, error }) => ({
        ticket: ticketName(ticket),
        title,
        reason: waiting?.message ?? stoppedBy(error),
      })),
      in_flight: (await newestUnfinished(context, overlay, SHOWN)).map(({ id, title, state, activity }) => ({
        ticket: ticketName(id),
        title,
        state,
        activity: activity.text,
        activity_kind: activity.kind,
        stuck: activity.stuck ?? false,
        waiting: activity.waiting,
      })),
      counts: await countWork(context.store, overlay),
    });
  },

  render({ approvals, questions, maintainer, plans, stopped, in_flight, counts }, { strong, faint, state, table }) {
    const needs = [
      ...approvals.map(({ id, ticket, summary }) => [ticket ?? "", `t3 approvals show ${id}`, summary]),
      ...questions.map(({ id, ticket, question }) => [
        ticket ?? "",
        `t3 questions answer ${id}`,
        clip(oneLine(question), 300),
      ]),
      ...maintainer.map(({ ticket, summary }) => [ticket, `t3 maintainer show ${ticket}`, summary]),
      ...plans.map(({ ticket, title }) => [ticket, `t3 ticket show ${ticket}`, `A plan for: ${title}`]),
      ...stopped.map(({ ticket, reason }) => [ticket, `t3 ticket show ${ticket}`, reason]),
    ];
    const flying = in_flight
      .filter(({ ticket, stuck }) => !stuck && ![...maintainer, ...plans].some((ready) => ready.ticket === ticket))
      .map((row) => [row.ticket, state(row.state), clip(row.title, 50), row.activity]);
    const totals = ticketStates.flatMap((name) => (counts[name] ? `${counts[name]} ${name}` : []));
    if (totals.length + needs.length === 0)
      return "No tickets yet. Start one with t3 deliver TICKET, or watch one with t3 demo.";
    return paragraphs(
      needs.length > 0
        ? lines(
            strong("Needs you"),
            table(needs.slice(0, SHOWN)),
            needs.length > SHOWN && `and ${needs.length - SHOWN} more, which --json and t3 admin list`,
          )
        : "Nothing needs you.",
      flying.length > 0 && lines(strong("In flight"), table(flying)),
      totals.length > 0 && faint(totals.join(", ")),
    );
  },
});
