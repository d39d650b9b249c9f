import * as z from "zod";
import { done, setbackOf, type Waiting } from "../core/problems.js";
import { parseAgentChoice } from "../core/runner-spec.js";
import { dollars } from "../core/text.js";
import { defineCommand } from "../runtime/command.js";
import { readTicket } from "../store/tickets.js";
import { lines, readStanding, renderWaiting, standingShape, ticketInput, wordsInput } from "./shapes.js";

export const command = defineCommand({
  details:
    "Plans, codes, checks, reviews, opens a pull request, waits for CI and your approval, and merges. Running it again continues the same ticket, with the same agent and checks. Ctrl-C is safe.",
  needs: "work",
  alsoNeeds: ({ agent, check, feedback }) => [
    ...(agent || check ? (["configure"] as const) : []),
    ...(feedback ? (["steer"] as const) : []),
  ],
  input: z.object({
    ticket: ticketInput,
    agent: z
      .array(z.string())
      .optional()
      .describe(
        "claude[:MODEL], codex[:MODEL], builtin:PROVIDER[/MODEL] or command:CMD; PHASE=RUNNER chooses for one phase",
      ),
    check: z
      .array(z.string().trim().min(1))
      .optional()
      .describe("A shell command that must pass, in place of the repository's checks"),
    repo: z
      .array(z.string())
      .optional()
      .describe("A repository that a new ticket needs, in place of the overlay's rules"),
    until: z.enum(["plan", "pr"]).optional().describe("Stop once there is a plan, or a pull request"),
    feedback: wordsInput.optional().describe("Send the work back to the agent with these words"),
    wait: z.number().min(0).default(1800).describe("Seconds to wait for CI"),
    detach: z.boolean().default(false).describe("Carry on in the background"),
  }),
  positional: ["ticket"],
  output: standingShape.extend({ plan: z.string().nullable(), log: z.string().nullable() }),

  async run({ ticket: typed, agent, check, repo, until, feedback, wait, detach }, context) {
    // Loaded here, so that Tab and --help need none of the delivery.
    const { admitForDelivery, deliverDetached, deliverNow, queueDelivery, refuseUnaccepted } =
      await import("../workflows/deliver/deliver.js");
    const { jobFor } = await import("../workflows/job.js");
    const { giveFeedback } = await import("../workflows/tickets/steer.js");
    const options = { agent: agent && parseAgentChoice(agent), checks: check, repos: repo, until };
    const admitted = await admitForDelivery(context, typed, options);
    const { id } = admitted.ticket;
    const report = async (waiting?: Waiting | null, log?: string) => ({
      ...(await readStanding(context, id, waiting)),
      plan: until === "plan" ? (await readTicket(context.store, id)).plan : null,
      log: log ?? null,
    });
    try {
      refuseUnaccepted(admitted.ticket);
      if (feedback) await giveFeedback(await jobFor(context, admitted.ticket), feedback);
      await queueDelivery(context, id, options);
      if (detach) return done(await report(null, await deliverDetached(context, id, until, wait)));
      const waiting = await deliverNow(context, admitted, wait);
      return { status: waiting ? "waiting" : "done", value: await report(waiting) };
    } catch (error) {
      return { ...setbackOf(error), value: await report() };
    }
  },

  resume: ({ until, wait }, { ticket }) => ({ ticket, until, wait }),

  render: ({ ticket, state, cost_usd, pull_requests, waiting, plan, log }, layout) =>
    lines(
      plan && `${plan}\n`,
      `${layout.strong(ticket)} is ${layout.state(state)}. Agents have cost ${dollars(cost_usd)}.`,
      ...pull_requests.map(({ url }) => url),
      log && `It carries on in the background, writing to ${log}. t3 status shows how far it is.`,
      plan && !waiting && !log && `${layout.strong("next")}: t3 deliver ${ticket} [--feedback TEXT]`,
      waiting && renderWaiting(waiting, layout),
    ),
});
