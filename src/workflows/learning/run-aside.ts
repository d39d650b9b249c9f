import type { Overlay } from "../../core/overlay.js";
import type { RunOutcome, RunRequest } from "../../core/ports/runner.js";
import { Failure, refused } from "../../core/problems.js";
import { mirrorVariables } from "../../core/registries.js";
import { storedJournals } from "../../store/journals.js";
import { readRun, type Run } from "../../store/runs.js";
import { createGatekeeper, executorFor, type Terms } from "../agent/gatekeeper.js";
import { beginRun, holdUntilReset } from "../agent/ledger.js";
import { limitsOf } from "../agent/limits.js";
import { recordRun } from "../deliver/run-recorder.js";
import type { ChosenRunner } from "../deliver/runners.js";
import { runUnderWatch } from "../deliver/watchdog.js";
import type { Job } from "../job.js";
import { confinementIn, findSandbox, overlayEnvironment } from "../workspace/sandbox.js";

export interface Aside extends Pick<RunRequest, "phase" | "prompt" | "resultSchema" | "cwd" | "access"> {
  overlay: Overlay | undefined;
  /** How the ledger files it. */
  filed: Pick<Run, "phase"> & { title: string };
  /** The commands that it may run where there is no sandbox. */
  declared: string[];
}

function failureOf(outcome: Exclude<RunOutcome, { kind: "finished" }>): Failure {
  if (outcome.kind === "failed") return new Failure("failed", [outcome.problem]);
  if (outcome.kind === "waiting") return refused("needs_approval", outcome.waiting.message, outcome.waiting.next);
  const what = outcome.kind === "limited" ? "its account's usage limit" : "the most that it may spend";
  return refused("limit_reached", `The run reached ${what}.`, "t3 cost shows what has been spent.");
}

/** A run that is no ticket's, on the same ledger, caps and confinement. Gives its result, or throws. */
export async function runAside(
  { context, settings }: Pick<Job, "context" | "settings">,
  { name, runner, account }: ChosenRunner,
  { overlay, filed, declared, ...asked }: Aside,
  onEnd: (run: Run) => void = () => {},
): Promise<unknown> {
  const { store } = context;
  const confinement = await confinementIn(context, overlay, [asked.cwd]);
  const row = { ...filed, ticket_id: null, overlay: overlay?.id ?? "", repo: "", runner: name };
  const started = await store.write((tx) => beginRun(context, tx, settings, account, row));
  if ("limit" in started) throw refused("cap_reached", started.limit.message, started.limit.next);

  const terms: Terms = {
    run: started.run,
    asker: filed.title,
    mode: asked.access === "write" ? "allow" : "read-only",
    unattended: true,
    fromStranger: false,
    sandbox: () => findSandbox(context, settings),
    confinement: async () => confinement,
    declaredCommands: async () => declared,
  };
  const request = {
    ...asked,
    env: { ...mirrorVariables(context.env), ...overlayEnvironment(context, overlay), T3_ACTOR: "agent" },
    hiddenPaths: confinement.hidden,
    readOnlyPaths: confinement.readOnly,
    allowedHosts: confinement.allowedHosts,
    resume: undefined,
    budgetUsd: started.usd,
    timeoutMs: settings.agent_timeout_seconds * 1000,
    equip: async () => ({
      ...createGatekeeper(context, terms),
      execute: executorFor(context, terms),
      journals: storedJournals(store.as("agent"), started.run),
      limits: limitsOf(settings),
    }),
  };
  const recorder = recordRun(store.as("worker"), started.run, asked.prompt);
  const outcome = await runUnderWatch({ context, settings }, runner, request, {
    tokens: started.tokens,
    spentBefore: 0,
    onEvent: (event) => recorder.note(event),
  }).catch(async (error: unknown) => {
    await recorder.end("interrupted");
    throw error;
  });
  await recorder.end(outcome.kind);
  onEnd(await readRun(store, started.run));
  if (outcome.kind === "limited") await store.write((tx) => holdUntilReset(tx, account, outcome.resetsAt));
  if (outcome.kind !== "finished") throw failureOf(outcome);
  return outcome.result;
}
