import { openProposalStates } from "../../../core/machines/proposal.js";
import { ticketName } from "../../../core/machines/ticket.js";
import { conductOf } from "../../../core/posture.js";
import { type Origin, proposalName } from "../../../core/proposals.js";
import { shellWord } from "../../../core/text.js";
import { DAY_MS, isoTime } from "../../../core/time.js";
import type { Context } from "../../../runtime/context.js";
import { currentPosture } from "../../../runtime/posture.js";
import { readSettings, type Settings } from "../../../runtime/settings.js";
import { readApproval } from "../../../store/approvals.js";
import { type Proposal, selectProposals } from "../../../store/proposals.js";
import { selectSamples } from "../../../store/samples.js";
import type { Reader } from "../../../store/store.js";

// Where proposals stand, and what holds them up. Nothing here changes anything.

export const questionsOf = ({ db }: Reader, proposal: Proposal) =>
  db
    .selectFrom("questions")
    .selectAll()
    .where("ticket_id", "is", null)
    .where("key", "=", proposalName(proposal))
    .orderBy("id")
    .execute();

/** The overlay that a change affects, or empty for all of them. A ticket changes the repository of only one. */
export const reachOf = ({ scope, overlay, change }: Proposal): string =>
  (change?.kind === "ticket" && overlay) || scope;

/** The tickets that started last before a change was applied, and first after it, in the overlays that it reaches. */
export async function readTrial(reader: Reader, proposal: Proposal, size: number) {
  const { change, applied_at } = proposal;
  const scope = reachOf(proposal);
  const overriding = reader.db
    .selectFrom("settings")
    .select("scope")
    .where("key", "=", change?.kind === "setting" ? change.key : "");
  const samples = selectSamples(reader, scope || undefined)
    .$if(!scope, (query) => query.where("tickets.overlay", "not in", overriding))
    .limit(size);
  const side = (comparison: "<" | ">=", order: "asc" | "desc") =>
    samples
      .where("totals.started_at", comparison, applied_at ?? 0)
      .orderBy("totals.started_at", order)
      .execute();
  return { before: await side("<", "desc"), after: await side(">=", "asc") };
}

const switchOf = { directive: "directives_enabled", experiment: "experiments_enabled" } as const;

export const isOn = (origin: Origin, settings: Settings): boolean => settings[switchOf[origin]];

const turnOn = (origin: Origin, scope: string) =>
  `t3 config set ${switchOf[origin]} true${/^[^/]/.test(scope) ? ` --overlay ${shellWord(scope)}` : ""}`;

/** Two changes at once would each be credited with the other's effect. */
export const directivesUnderWay = (reader: Reader, overlay: string): Promise<Proposal[]> =>
  selectProposals(reader, "directive", overlay).where("state", "in", ["implementing", "measuring"]).execute();

export interface Guard {
  name: string;
  passed: boolean;
  detail: string;
}

/** All of these must pass before t3 proposes an experiment for an overlay. */
export async function readGuards(context: Context, overlay: string): Promise<Guard[]> {
  const { store, now } = context;
  const settings = await readSettings(context, overlay);
  const wanted = settings.proposal_samples;
  const baseline = (await selectSamples(store, overlay).limit(wanted).execute()).length;
  const experiments = await selectProposals(store, "experiment", overlay).execute();
  const unfinished = experiments.filter(({ state }) => [...openProposalStates, "revert_pending"].includes(state));
  const busy = [...unfinished, ...(await directivesUnderWay(store, overlay))].map(proposalName).join(" and ");
  const last = experiments.at(-1);
  const due = last ? last.created_at + settings.experiment_cadence_days * DAY_MS : 0;
  const { posture } = currentPosture(settings, now());
  const guards: [string, boolean, string][] = [
    ["enabled", isOn("experiment", settings), `Experiments are off: ${turnOn("experiment", overlay)}`],
    ["posture", conductOf[posture].takesNewWork, `Your posture is ${posture}`],
    ["baseline", baseline >= wanted, `Agents have coded ${baseline} of the ${wanted} tickets to compare with`],
    ["one_at_a_time", !busy, `It waits for ${busy}`],
    ["cadence", now() >= due, `The next is due at ${isoTime(due)} (experiment_cadence_days)`],
  ];
  return guards.map(([name, passed, detail]) => ({ name, passed, detail: passed ? "" : detail }));
}

/** What would take a proposal further. Null once it has ended. */
export async function nextFor(context: Context, proposal: Proposal): Promise<string | null> {
  const { id, origin, state, scope, ticket_id, approval_id, applied_at } = proposal;
  const { store } = context;
  if (state === "revert_pending") return `t3 directive resolve-revert ${id}${ticket_id ? " --revert-sha SHA" : ""}`;
  if (!openProposalStates.some((open) => open === state)) return null;
  const settings = await readSettings(context, scope || undefined);
  if (!isOn(origin, settings)) return turnOn(origin, scope);
  if (state === "implementing") return `t3 deliver ${ticketName(ticket_id ?? 0)}`;
  if (state === "measuring") {
    const { after } = await readTrial(store, proposal, settings.proposal_samples);
    const end = isoTime((applied_at ?? 0) + settings.proposal_days * DAY_MS).slice(0, 10);
    return `Deliver tickets: ${after.length} of ${settings.proposal_samples} have started, and it ends by ${end}`;
  }
  const question = (await questionsOf(store, proposal)).find((asked) => asked.state === "pending");
  if (question) return `t3 questions answer ${question.id} TEXT`;
  if (approval_id && (await readApproval(store, approval_id)).state === "pending")
    return `t3 approvals show ${approval_id}, then t3 approvals approve ${approval_id}`;
  return origin === "directive" ? "t3 directive tick" : "t3 outer tick";
}
