import * as z from "zod";
import { activityKinds } from "../../core/machines/ticket.js";
import { done } from "../../core/problems.js";
import { dollars, shortSha } from "../../core/text.js";
import { isoTime } from "../../core/time.js";
import { defineCommand } from "../../runtime/command.js";
import { listRuns } from "../../store/runs.js";
import { listWorktrees } from "../../store/worktrees.js";
import { withActivity } from "../../workflows/tickets/activity.js";
import { ticketHere } from "../../workflows/tickets/find.js";
import { bookkeeping } from "../../workflows/tickets/overview.js";
import { lines, paragraphs, readStanding, renderWaiting, standingShape } from "../shapes.js";
import { ticketOrHere } from "../workspace/shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({
    ticket: ticketOrHere,
    events: z.int().positive().optional().describe("Only this many of its latest events"),
  }),
  positional: ["ticket"],
  output: standingShape.extend({
    source: z.string(),
    overlay: z.string(),
    activity: z.string(),
    activity_kind: z.enum(activityKinds),
    hold: z.string().nullable(),
    branch: z.string().nullable(),
    plan: z.string().nullable(),
    rounds: z.int(),
    worktrees: z.array(z.object({ repo: z.string(), path: z.string(), head: z.string(), state: z.string() })),
    runs: z.array(
      z.object({
        id: z.int(),
        phase: z.string(),
        runner: z.string(),
        outcome: z.string().nullable(),
        cost_usd: z.number(),
      }),
    ),
    timeline: z.array(
      z.object({
        at: z.string(),
        kind: z.string(),
        actor: z.string(),
        message: z.string(),
        data: z.record(z.string(), z.unknown()),
      }),
    ),
  }),

  async run(input, context) {
    const { store } = context;
    const ticket = await ticketHere(context, input.ticket);
    const { id, source, overlay, hold, branch, plan, rounds } = ticket;
    const activity = (await withActivity(context, [ticket]))[0]?.activity;
    const events = await store.db
      .selectFrom("events")
      .select(["at", "kind", "actor", "message", "data"])
      .where("ticket_id", "=", id)
      .orderBy("id", "desc")
      .$if(input.events !== undefined, (query) => query.limit((input.events ?? 0) + 1))
      .execute();
    if (events.length > (input.events ?? Infinity))
      context.audience.note(`The timeline has its latest ${input.events} events. --events shows more.`);
    return done({
      ...(await readStanding(context, id, activity?.waiting)),
      source,
      overlay,
      hold,
      branch,
      plan,
      rounds,
      activity: activity?.text ?? "",
      activity_kind: activity?.kind ?? "idle",
      worktrees: (await listWorktrees(store, id))
        .filter(({ git_dir }) => git_dir)
        .map(({ repo, path, head, state }) => ({ repo, path, head, state })),
      runs: (await listRuns(store, id)).map(({ id, phase, runner, outcome, cost_usd }) => ({
        id,
        phase,
        runner,
        outcome,
        cost_usd,
      })),
      timeline: events
        .slice(0, input.events)
        .reverse()
        .map((event) => ({ ...event, at: isoTime(event.at) })),
    });
  },

  render(ticket, layout) {
    const { strong, faint, state, table, time } = layout;
    const facts = [
      ["state", [state(ticket.state), ticket.activity].filter(Boolean).join(", ")],
      ["source", ticket.source],
      ...(ticket.branch ? [["branch", ticket.branch]] : []),
      ...ticket.worktrees.map(({ path, head }) => ["worktree", `${path} at ${shortSha(head)}`]),
      ...ticket.pull_requests.map((pull) => ["pull request", `${pull.url} ${state(pull.state)}`]),
      ["cost", dollars(ticket.cost_usd)],
    ];
    const timeline = ticket.timeline
      .filter(({ kind }) => !bookkeeping.includes(kind))
      .flatMap(({ at, actor, message }) =>
        message
          .split("\n")
          .map((line, index) => (index === 0 ? [faint(time(at)), faint(actor), line] : ["", "", line])),
      );
    return paragraphs(
      lines(
        strong(`${ticket.ticket}  ${ticket.title}`),
        table(facts.map(([name = "", value = ""]) => [faint(name), value])),
      ),
      ticket.plan && lines(strong("Plan"), ticket.plan),
      lines(strong("Timeline"), table(timeline)),
      ticket.waiting && renderWaiting(ticket.waiting, layout),
    );
  },
});
