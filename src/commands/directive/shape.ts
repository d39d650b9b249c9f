import * as z from "zod";
import { proposalStates } from "../../core/machines/proposal.js";
import { ticketName } from "../../core/machines/ticket.js";
import { measureNames } from "../../core/measures.js";
import { done, type Problem, type Result } from "../../core/problems.js";
import { type Origin, proposalName } from "../../core/proposals.js";
import { oneLine } from "../../core/text.js";
import { isoTime } from "../../core/time.js";
import { defineCommand, type Layout } from "../../runtime/command.js";
import type { Context } from "../../runtime/context.js";
import { listMoves, type Proposal, selectProposals } from "../../store/proposals.js";
import { nextFor } from "../../workflows/learning/proposals/standing.js";
import { idInput, lines, namedOverlay, paragraphs } from "../shapes.js";

// Directives and experiments are one kind of thing, so t3 directive and t3 outer show them alike.

export const proposalInput = z.object({ id: idInput.describe("The directive's or the experiment's number") });

const judged = { measure: z.enum(measureNames), rationale: z.string() };

export const proposalShape = z.object({
  id: z.int(),
  origin: z.enum(["directive", "experiment"]),
  text: z.string().describe("Exactly as it was captured"),
  scope: z.string().nullable().describe("Null for every overlay"),
  state: z.enum(proposalStates),
  reason: z.string(),
  change: z
    .union([
      z.object({ kind: z.literal("setting"), key: z.string(), value: z.unknown(), ...judged }),
      z.object({ kind: z.literal("ticket"), repo: z.string(), title: z.string(), body: z.string(), ...judged }),
    ])
    .nullable(),
  approval: z.int().nullable(),
  ticket: z.string().nullable(),
  created_at: z.string(),
  next: z.string().nullable(),
});

type Described = z.output<typeof proposalShape>;

export async function describeProposal(context: Context, proposal: Proposal): Promise<Described> {
  const { id, origin, wording, scope, state, reason, change, approval_id, ticket_id, created_at } = proposal;
  return {
    id,
    origin,
    text: wording,
    scope: scope || null,
    state,
    reason,
    change,
    approval: approval_id,
    ticket: ticket_id ? ticketName(ticket_id) : null,
    created_at: isoTime(created_at),
    next: await nextFor(context, proposal),
  };
}

export const describeAll = (context: Context, proposals: readonly Proposal[]): Promise<Described[]> =>
  Promise.all(proposals.map((proposal) => describeProposal(context, proposal)));

export const renderProposal = (proposal: Described, { strong, state }: Layout): string =>
  lines(
    `${strong(proposalName(proposal))} is ${state(proposal.state)}. ${proposal.reason}`,
    proposal.next && `${strong("next")}: ${proposal.next}`,
  );

export const renderEach = (proposals: readonly Described[], layout: Layout): string =>
  paragraphs(...proposals.map((proposal) => renderProposal(proposal, layout)));

export const ticked = <T>(value: T, problems: Problem[]): Result<T> =>
  problems.length > 0 ? { status: "failed", problems, value } : done(value);

export const movesShape = z.array(z.object({ id: z.int(), state: z.string(), reason: z.string(), at: z.string() }));

export const describeMoves = async ({ store }: Context, proposals: readonly Proposal[]) =>
  movesShape.parse((await listMoves(store, proposals)).map(({ data, at }) => ({ ...data, at: isoTime(at) })));

export const renderMoves = (moves: z.output<typeof movesShape>, { table, time, state }: Layout): string =>
  table(moves.map((move) => [time(move.at), String(move.id), state(move.state), oneLine(move.reason)]));

export const historyOf = (origin: Origin) =>
  defineCommand({
    needs: "read",
    input: z.object({}),
    output: movesShape,
    async run(_input, context) {
      const proposals = await selectProposals(context.store, origin, await namedOverlay(context)).execute();
      return done(await describeMoves(context, proposals));
    },
    render: (moves, layout) => (moves.length > 0 ? renderMoves(moves, layout) : `There has been no ${origin}.`),
  });
