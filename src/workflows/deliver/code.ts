import { clip, fenced, firstLine, oneLine, shortSha } from "../../core/text.js";
import type { Feedback } from "../../core/ticket.js";
import { updateTicket } from "../../store/tickets.js";
import type { Job } from "../job.js";
import { describePullRules } from "../publish/pull-rules.js";
import { viewServices } from "../services/view.js";
import { type Checkout, headsOf, uncommitted } from "../workspace/checkout.js";
import { watching } from "../workspace/watching.js";
import { refuseStrangersCode, runAgent, stoppedToAsk } from "./agent-run.js";
import { tryServices } from "./checks.js";
import { commitWork, type Objection } from "./commit.js";
import type { PhaseResult } from "./results.js";
import { type Advance, changesOf, type Outcome, requireRoundsLeft } from "./step.js";

const MAX_SUBJECT = 72;

const introductions: Record<Feedback["source"], string> = {
  checks: "Your last round is committed, and a check fails on it.",
  review: "Your last round is committed, and an independent review wants these changes.",
  ci: "Your last round is pushed, and CI fails on it.",
  reviewer:
    "Your last round is in a pull request, and a maintainer has commented. Make the changes that they ask for, if any.",
  gate: "Your last round cannot become a pull request yet. A new `title` or `summary` needs no change to the files.",
  hook: "Your last round could not be committed or pushed.",
  leak: "Your last round was not committed, because it has something in it that may not be published.",
  conflict:
    "The base branch has been merged in, with conflicts. Resolve them in the files, keeping the intent of both sides.",
  person: "The user has looked at the work and wants this.",
  lost: "Your last round was lost before it was pushed. The branch is as it was before that round. Do what is still missing.",
  retriage:
    "Any commits on the branch are from before the issue was read and planned again. Keep what still fits, and change the rest.",
  no_change: "Your last round changed no file. Make the change, or ask a question if there is a reason not to.",
};

function commitMessage(
  { ticket }: Job,
  { title, summary, commit_message }: PhaseResult<"code">,
  isFirst: boolean,
): string {
  if (commit_message?.trim()) return commit_message;
  const subject = clip(isFirst ? oneLine(title || ticket.title) : oneLine(summary), MAX_SUBJECT);
  return subject === summary ? subject : `${subject}\n\n${summary}`;
}

/** Starts the ticket's services for the agent to try its work against, and says what came of it. */
async function offerServices(job: Job, checkouts: readonly Checkout[]): Promise<string> {
  const failure = await tryServices(job, checkouts);
  if (failure) return `They do not start:\n\n${fenced(failure.log)}`;
  const lines = (await viewServices(job)).map(({ name, url }) => `- ${name}${url ? `: ${url}` : ""}`);
  return lines.length > 0
    ? ["These are running, and are restarted on your commit before the checks:", ...lines].join("\n")
    : "";
}

/** Whether somebody has finished the work in commits since it was asked for: a person, or a run that t3 died after. */
function isDoneAlready({ ticket }: Job, checkouts: readonly Checkout[], changes: readonly Checkout[]): boolean {
  if (ticket.feedback?.source === "retriage") return false;
  const isSettled = checkouts.every((checkout) => uncommitted(checkout).length === 0 && !checkout.status.merging);
  return isSettled && changes.length > 0 && ticket.feedback?.heads !== headsOf(checkouts);
}

export async function code(job: Job, checkouts: Checkout[]): Promise<Outcome> {
  const { feedback, plan, state } = job.ticket;
  const coded = (note: string, rounds: number): Advance => ({
    move: state === "planned" ? "code" : "code_direct",
    note,
    changes: { feedback: null, rounds },
  });
  const earlierChanges = await changesOf(job, checkouts);
  if (isDoneAlready(job, checkouts, earlierChanges) && !(await stoppedToAsk(job, "code")))
    return coded("Took the commits already on the branch", job.ticket.rounds);
  await refuseStrangersCode(job);
  if (feedback) requireRoundsLeft(job, feedback);

  const services = await offerServices(job, checkouts);
  const headsBefore = headsOf(checkouts);
  const thisRound = feedback && [introductions[feedback.source], feedback.text && fenced(feedback.text)].join("\n\n");
  const ran = await watching(job, checkouts, "agent", () =>
    runAgent(job, "code", checkouts, [
      ["The plan", plan],
      [
        "Rules for commits and pull requests",
        checkouts
          .map(({ repo }) => describePullRules(repo))
          .filter(Boolean)
          .join("\n\n"),
      ],
      ["The ticket's services", services],
      ["What to do in this round", thisRound],
    ]),
  );
  if ("waiting" in ran) return ran;

  const { title, summary } = ran.result;
  const words = { ...job.ticket.words, title: title?.trim() || job.ticket.words.title, summary };
  await job.context.store.write((tx) => updateTicket(tx, job.ticket.id, { words }));
  const rounds = job.ticket.rounds + 1;
  const again = (note: string, objection: Objection): Advance => ({
    note,
    changes: { rounds, feedback: { ...objection, heads: headsOf(checkouts) } },
  });
  const message = commitMessage(job, ran.result, earlierChanges.length === 0);
  for (const checkout of checkouts) {
    const objection = await commitWork(job, checkout, message);
    if (objection) return again(`The work could not be committed: ${clip(oneLine(objection.text), 200)}`, objection);
  }

  const changes = await changesOf(job, checkouts);
  const changedNothing = headsOf(checkouts) === headsBefore;
  if (changes.length === 0)
    return again("The agent changed nothing", { source: "no_change", text: ran.result.summary });
  if (changedNothing && feedback?.source === "person") return again("The agent changed nothing", feedback);
  // After a check or review, whichever objected decides whether no change is good enough.
  if (changedNothing) return coded("The agent changed nothing", rounds);
  const shas = changes.map(({ worktree }) => shortSha(worktree.head)).join(", ");
  return coded(`Committed ${shas}: ${oneLine(firstLine(message.trim()))}`, rounds);
}
