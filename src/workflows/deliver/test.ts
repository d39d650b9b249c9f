import { tail } from "../../core/text.js";
import type { Parked } from "../../runtime/scheduler.js";
import { listQuestions, withdrawQuestions } from "../../store/questions.js";
import type { Question } from "../../store/schema.js";
import { type Job, rerun } from "../job.js";
import { type Checkout, requireClean } from "../workspace/checkout.js";
import { refuseStrangersCode } from "./agent-run.js";
import { catchUp } from "../merge/catch-up.js";
import { failsOnBase, readyForChecks, recordChecks, runCheck } from "./checks.js";
import { describeFailure } from "./commit.js";
import { ask, awaitAnswer, changesOf, emptyChange, type Outcome, sendBack } from "./step.js";

const says = ({ answer }: Question, words: RegExp) => words.test(answer?.replace(/["'.!]/g, "").trim() ?? "");

const withdraw = ({ context, ticket }: Job, { id }: Question) =>
  context.store.write((tx) => withdrawQuestions(tx, ticket.id, id));

/** The flag's commands, or the overlay's, or the detected ones, or else whatever a person says. */
export async function checksFor(job: Job, { repo }: Checkout): Promise<string[] | Parked> {
  const known = job.ticket.options.checks ?? repo.commands.checks;
  if (known.length > 0) return known;
  const text = `t3 found no checks in ${repo.name}, and will not call the work tested without one. Which shell command checks it? You can also run ${rerun(job)} --check CMD.`;
  const question = await ask(job, `checks of ${repo.name}`, text);
  if (question.answer === null) return awaitAnswer(question);
  if (!says(question, /^(y|n|yes|no|none|nothing|ok|skip|retry)$/i)) return [question.answer];
  await withdraw(job, question);
  return awaitAnswer(await ask(job, question.key, text));
}

/** Acts on what a person said about a flaky or already failing check. Undefined if they accepted it as passing. */
async function followAnswer(
  job: Job,
  checkouts: Checkout[],
  checkout: Checkout,
  question: Question,
): Promise<Outcome | undefined> {
  if (question.answer === null) return awaitAnswer(question);
  const accepts = says(question, /^(accept|yes|y|ok)$/i);
  if (accepts && question.key.startsWith("flaky")) return undefined;
  if (!says(question, /^retry$/i)) {
    return sendBack(
      job,
      checkouts,
      "checks",
      `The user was asked:\n${question.question}\n\nThey answered:\n${question.answer}`,
    );
  }
  await withdraw(job, question);
  return (await catchUp(job, checkouts, [checkout])) ?? { note: "Running the checks again" };
}

/** Undefined if the check passes. A failure is the agent's to fix only if it repeats, and the base does not share it. */
async function judge(
  job: Job,
  checkouts: Checkout[],
  checkout: Checkout,
  command: string,
): Promise<Outcome | undefined> {
  const { repo, worktree } = checkout;
  const key = (kind: "flaky" | "red") => `${kind} ${repo.name} ${command} at `;
  const questions = await listQuestions(job.context.store, job.ticket.id);
  const standing = questions.find((question) =>
    [key("flaky"), key("red")].some((start) => question.key === start + worktree.head),
  );
  if (standing) return followAnswer(job, checkouts, checkout, standing);

  const failure = await runCheck(job, checkout, command);
  if (!failure) return undefined;
  await recordChecks(job, checkout, [command], failure);
  const evidence = `\n\n${tail(failure.log, 2000)}`;
  if (!(await runCheck(job, checkout, command))) {
    const text = `In ${repo.name}, ${command} failed and then passed on the same commit. Answer "accept" to count the pass, "retry" to run it again, or tell the agent what to do.`;
    return awaitAnswer(await ask(job, key("flaky") + worktree.head, text + evidence));
  }
  const toldToFixIt = questions.some((question) => question.key.startsWith(key("red")) && question.answer !== null);
  if (!toldToFixIt && (await failsOnBase(job, checkout, command))) {
    const text = `In ${repo.name}, ${command} fails with this change, and on ${worktree.base} without it. Answer "retry" once ${worktree.base} is fixed, or tell the agent what to do, such as "fix it".`;
    return awaitAnswer(await ask(job, key("red") + worktree.head, text + evidence));
  }
  return sendBack(job, checkouts, "checks", describeFailure(checkout, failure));
}

export async function test(job: Job, checkouts: Checkout[]): Promise<Outcome> {
  await refuseStrangersCode(job);
  for (const checkout of checkouts) requireClean(job, checkout);
  const touched = checkouts.map(({ repo, worktree }) => repo.git.changedFiles(worktree.base_sha, worktree.head));
  if ((await Promise.all(touched)).flat().length === 0) throw emptyChange(job);
  for (const checkout of await changesOf(job, checkouts)) {
    const commands = await checksFor(job, checkout);
    if ("waiting" in commands) return commands;
    const setupFailure = await readyForChecks(job, checkouts);
    if (setupFailure) return sendBack(job, checkouts, "checks", describeFailure(checkout, setupFailure));
    for (const command of commands) {
      const setback = await judge(job, checkouts, checkout, command);
      if (setback) return setback;
    }
    await recordChecks(job, checkout, commands);
  }
  return { move: "test", note: "Checks passed" };
}
