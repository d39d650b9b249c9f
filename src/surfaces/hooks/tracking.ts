import { ticketName } from "../../core/machines/ticket.js";
import { phaseOfState, skillOfPhase } from "../../core/skills.js";
import { clip, inert } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { forgetOldConversations } from "../../workflows/plugin/conversation.js";
import { gateStop } from "../../workflows/plugin/goals.js";
import { type Handover, leaveHandover, renderHandover, takeHandovers } from "../../workflows/plugin/handovers.js";
import { describeOutside, openLibrary } from "../../workflows/plugin/library.js";
import { deferQuestions, hearAnswers } from "../../workflows/plugin/questions.js";
import { describeWork, readSituation, type Situation, surveyCheckouts } from "../../workflows/plugin/situation.js";
import { skillsLacking } from "../../workflows/plugin/snapshot.js";
import { deny, type Reply, skillCalled } from "./event.js";
import type { Hearing } from "./hook.js";

/** Claude Code puts more than 10,000 characters from one hook into a file, and the model then sees only their start. */
const MOST_HANDED_OVER = 5000;

interface Turn extends Hearing {
  context: Context;
  situation: Situation;
}

/** The text of whatever the skills require that the model lacks. `given` is one that Claude Code has loaded itself. */
async function supplySkills({ context, conversation, situation }: Turn, given: string | undefined): Promise<string[]> {
  const library = openLibrary(context, undefined, (await readSettings(context, situation.overlay)).excluded_skills);
  const own = given === undefined ? undefined : library.find(given);
  if (own) conversation.remember("loaded", own.file);
  const { skills, outside } = library.resolve(["interactive", ...(own?.requires ?? [])]);
  const lacking = skills.filter(({ file }) => !conversation.recall("loaded").includes(file));
  conversation.remember("loaded", ...lacking.map(({ file }) => file));
  return [...lacking.map(({ body }) => body), describeOutside(outside)];
}

/** Names, once each, the skills that the ticket's state and the directory call for. */
async function suggestSkills({
  context,
  conversation,
  snapshot,
  situation: { ticket, overlay },
}: Turn): Promise<string[]> {
  const known = [...conversation.recall("loaded"), ...conversation.recall("suggested")];
  const library = openLibrary(context, undefined, (await readSettings(context, overlay)).excluded_skills);
  const phase = ticket && phaseOfState[ticket.state];
  const next = library
    .resolve(phase ? [skillOfPhase[phase]] : [])
    .skills.slice(-1)
    .filter(({ file }) => !known.includes(file));
  const required = skillsLacking(snapshot, overlay, known);
  conversation.remember("suggested", ...[...next, ...required].map(({ file }) => file));
  return [
    ...next.map(
      ({ name }) =>
        `This is the workspace of ${ticketName(ticket?.id ?? 0)}, which is ${ticket?.state}. Its next phase's skill is t3:${name}.`,
    ),
    required.length > 0
      ? `Before you edit here, Read the overlay's skills: ${required.map(({ file }) => file).join(", ")}`
      : "",
  ];
}

async function receive({ context, conversation: { id }, situation }: Turn, isArriving: boolean): Promise<string[]> {
  const isMine = ({ kind, place, author, addressee }: Handover) =>
    addressee ? addressee === id : isArriving && (author === id ? kind !== "handover" : place === situation.place);
  return (await takeHandovers(context, isMine)).map((handover) => {
    const text = renderHandover(handover);
    return text.length > MOST_HANDED_OVER
      ? `${clip(text, MOST_HANDED_OVER)}\nt3 handover take ${handover.id} prints all of it.`
      : text;
  });
}

/** Tells the model whatever it has not been told yet. */
async function brief(turn: Turn): Promise<Reply | undefined> {
  const { context, conversation, event, snapshot } = turn;
  const isArriving = event.hook_event_name === "SessionStart" || conversation.recall("engaged").length === 0;
  if (isArriving) conversation.remember("engaged", "yes");
  const parts = [
    ...(await supplySkills(turn, skillCalled(event))),
    ...(await suggestSkills(turn)),
    ...(await receive(turn, isArriving)),
    await hearAnswers(context, conversation),
  ].filter(Boolean);
  const warnings = isArriving ? snapshot.warnings : [];
  return {
    ...(warnings.length > 0 && { systemMessage: inert(`teatree cannot read an overlay: ${warnings.join(" ")}`) }),
    ...(parts.length > 0 && {
      hookSpecificOutput: { hookEventName: event.hook_event_name, additionalContext: parts.join("\n\n") },
    }),
  };
}

const leave = ({ context, conversation, situation }: Turn, kind: Handover["kind"], text: string) =>
  leaveHandover(context, { kind, place: situation.place, author: conversation.id, addressee: null, brief: text });

const handlers: Record<string, (turn: Turn) => Promise<Reply | undefined>> = {
  SessionStart(turn) {
    const { context, conversation, event } = turn;
    forgetOldConversations(context.home, context.now());
    if (event.source === "compact") for (const kind of ["loaded", "suggested"] as const) conversation.forget(kind);
    return brief(turn);
  },

  UserPromptSubmit(turn) {
    turn.conversation.forget("blocked");
    return brief(turn);
  },

  UserPromptExpansion: brief,

  async PostToolUse(turn) {
    const { conversation, event, snapshot } = turn;
    const theirs = snapshot.overlays
      .flatMap(({ skills }) => skills)
      .filter(({ name }) => name === event.tool_input?.skill);
    conversation.remember("loaded", ...theirs.map(({ file }) => file));
    return event.tool_name === "Skill" ? brief(turn) : undefined;
  },

  async PreToolUse({ context, conversation, event, situation }) {
    if (event.tool_name !== "AskUserQuestion") return undefined;
    const asking = await deferQuestions(context, conversation, situation.overlay, event.tool_input);
    if (!asking || "deferred" in asking) return asking && deny(asking.deferred);
    const updatedInput = { ...event.tool_input, ...asking };
    return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow", updatedInput } };
  },

  async Stop({ context, conversation, situation }) {
    const answers = await hearAnswers(context, conversation);
    const gate = answers ? { hold: answers } : await gateStop(context, conversation, situation.overlay);
    return gate && ("hold" in gate ? { decision: "block", reason: gate.hold } : { systemMessage: gate.warning });
  },

  async PreCompact(turn) {
    const { context, conversation, situation, snapshot } = turn;
    const work = await describeWork(context, situation, snapshot, conversation.recall("edited"));
    if (work) await leave(turn, "compaction", work);
    return undefined;
  },

  async SessionEnd(turn) {
    const { context, conversation, situation, snapshot } = turn;
    const checkouts = await surveyCheckouts(context, situation, snapshot, conversation.recall("edited"));
    const stranded = checkouts.filter(({ isStranded }) => isStranded).map(({ text }) => `- ${text}`);
    if (stranded.length === 0) return undefined;
    const text = `${stranded.join("\n")}\nCommit it and run t3 push, or save it as it is with t3 fast-push.`;
    await leave(turn, "stranded", text);
    return { systemMessage: `teatree: this work exists only on this machine.\n${text}` };
  },
};

/** Answers every event of an engaged conversation but the guarded tool calls. */
export async function track(context: Context, hearing: Hearing): Promise<Reply | undefined> {
  const name = hearing.event.hook_event_name;
  if (!Object.hasOwn(handlers, name)) return undefined;
  const reply = await handlers[name]?.({
    ...hearing,
    context,
    situation: await readSituation(context, hearing.snapshot),
  });
  return reply && Object.keys(reply).length > 0 ? reply : undefined;
}
