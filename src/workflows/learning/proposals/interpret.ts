import { hash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { measures } from "../../../core/measures.js";
import { type Change, describeChange, proposalName } from "../../../core/proposals.js";
import { fenced, spelledOut } from "../../../core/text.js";
import { ownText } from "../../../core/ticket.js";
import { DAY_MS } from "../../../core/time.js";
import type { Context } from "../../../runtime/context.js";
import { readSettings, type Settings } from "../../../runtime/settings.js";
import { parseSetting } from "../../../runtime/settings/parse.js";
import { toSettingKey } from "../../../runtime/settings/table.js";
import { requestApproval } from "../../../store/approvals.js";
import { moveProposal, type Proposal, selectProposals } from "../../../store/proposals.js";
import { askQuestion } from "../../../store/questions.js";
import type { Reader } from "../../../store/store.js";
import { questionsIn } from "../../deliver/results.js";
import { chooseRunner } from "../../deliver/runners.js";
import { overlayById } from "../../projects/overlays.js";
import { runAside } from "../run-aside.js";
import { reportStats } from "../stats.js";
import { isGate, storedSettings } from "./bounds.js";
import { type Brief, changeIn, interpretationJsonSchema, interpretationPrompt } from "./interpretation.js";
import { questionsOf, reachOf } from "./standing.js";

const STATS_MS = 90 * DAY_MS;

async function backgroundOf({ store, now }: Context, proposal: Proposal): Promise<Brief["background"]> {
  const answers = (await questionsOf(store, proposal)).map(({ question, answer }) => `${question}\nAnswer: ${answer}`);
  const earlier = await earlierExperiments(store, proposal);
  const stats = proposal.origin === "experiment" && (await reportStats(store, proposal.scope, now() - STATS_MS));
  return [
    ["How tickets have gone in the last 90 days", stats ? fenced(JSON.stringify(stats), "json") : ""],
    ["Experiments so far", earlier.map(({ change, state, reason }) => `- ${change}: ${state}. ${reason}`).join("\n")],
    ["What the user has answered", answers.join("\n\n")],
  ];
}

async function earlierExperiments(reader: Reader, { origin, scope }: Proposal) {
  const all = origin === "experiment" ? await selectProposals(reader, origin, scope).execute() : [];
  return all.flatMap(({ change, state, reason }) => (change ? { change: describeChange(change), state, reason } : []));
}

/** Words of the form "set KEY to VALUE" need no model. */
function literally(wording: string) {
  const [, setting = "", value = ""] = /^\s*set (\w+) to (\S+|[[{].*[\]}])\s*$/is.exec(wording) ?? [];
  try {
    parseSetting(toSettingKey(setting), value);
    return { kind: "setting", setting, value, rationale: "It says so in as many words." };
  } catch {
    return undefined;
  }
}

async function askAgent(context: Context, settings: Settings, proposal: Proposal, brief: Brief): Promise<unknown> {
  const runner = await chooseRunner(context, settings, { text: ownText(""), options: {} }, "plan");
  const cwd = mkdtempSync(join(tmpdir(), "t3-proposal-"));
  try {
    return await runAside({ context, settings }, runner, {
      phase: "directive",
      prompt: interpretationPrompt(context, brief),
      resultSchema: interpretationJsonSchema,
      cwd,
      access: "read",
      overlay: brief.overlay,
      filed: { phase: "directive", title: proposalName(proposal) },
      declared: [],
    });
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

function describeTerms({ origin }: Proposal, change: Change, { proposal_samples, proposal_days }: Settings): string {
  if (change.kind === "setting" && isGate(toSettingKey(change.key)))
    return "It tightens a gate, so it stays until you change the setting yourself.";
  const sample = `the ${measures[change.measure].label} of the next ${proposal_samples} tickets, within ${proposal_days} days`;
  return origin === "experiment"
    ? `It is kept only if ${sample}, is clearly better.`
    : `It is kept unless ${sample}, is clearly worse.`;
}

/** The approval shows all that will be done, and is bound to it. */
function putToPerson({ store }: Context, proposal: Proposal, change: Change, settings: Settings) {
  const subject = proposalName(proposal);
  const summary = `Ratify ${subject}: ${describeChange(change)}, for ${reachOf({ ...proposal, change }) || "every overlay"}`;
  const detail = [
    `${proposal.reason}:\n${fenced(proposal.wording)}`,
    change.kind === "ticket"
      ? `This ticket is delivered like any other:\n${fenced(change.body)}`
      : `${change.key} is now ${JSON.stringify(settings[toSettingKey(change.key)])}.`,
    `The reason given: ${change.rationale}`,
    describeTerms(proposal, change, settings),
  ];
  const target = hash("sha256", JSON.stringify([proposal.scope, change]));
  const shown = { summary: spelledOut(summary), detail: spelledOut(detail.join("\n\n")), target, commits: [] };
  return store.write(async (tx) => {
    const { id } = await requestApproval(tx, {
      ...shown,
      subject,
      action: "configure",
      ticket_id: null,
      overlay: proposal.overlay || proposal.scope,
    });
    await moveProposal(tx, proposal.id, "interpret", `It would ${describeChange(change)}`, { change, approval_id: id });
  });
}

/** Turns the words into a typed change that awaits ratification, or into a question. */
export async function interpret(context: Context, proposal: Proposal): Promise<unknown> {
  const { store } = context;
  const { id, origin, wording, scope } = proposal;
  const questions = await questionsOf(store, proposal);
  if (questions.some(({ state }) => state === "pending")) return undefined;
  const reject = (reason: string) => store.write((tx) => moveProposal(tx, id, "reject", reason));
  const settings = await readSettings(context, proposal.overlay ?? undefined);
  const runs = await store.db
    .selectFrom("runs")
    .select("id")
    .where((eb) => eb.and({ ticket_id: null, phase: "directive", title: proposalName(proposal) }))
    .where("outcome", "!=", "limited")
    .execute();
  if (runs.length - questions.length >= settings.max_attempts)
    return reject(`${runs.length} runs found no change in it (max_attempts)`);

  const brief: Brief = {
    origin,
    wording,
    overlay: proposal.overlay ? await overlayById(context, proposal.overlay) : undefined,
    settings: await storedSettings(context, scope),
    background: await backgroundOf(context, proposal),
  };
  const result = literally(wording) ?? (await askAgent(context, settings, proposal, brief));
  const name = proposalName(proposal);
  const [question] = questionsIn(result);
  if (question)
    return store.write((tx) => askQuestion(tx, null, name, `${name}: ${question}`, proposal.overlay || scope));

  const change = changeIn(result, brief);
  const isRepeat = (await earlierExperiments(store, proposal)).some((tried) => tried.change === describeChange(change));
  // Trying one change again and again would sooner or later find it better by chance.
  if (isRepeat) return reject(`An earlier experiment already proposed to ${describeChange(change)}`);
  return putToPerson(context, proposal, change, brief.settings);
}
