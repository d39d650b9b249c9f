import { randomUUID } from "node:crypto";
import { once } from "../../core/async.js";
import type { Effect, ToolResult, ToolSpec } from "../../core/ports/tools.js";
import type { PermissionMode } from "../../core/permissions.js";
import type { Waiting } from "../../core/problems.js";
import type { RunOptions } from "../../core/run-options.js";
import type { Context } from "../../runtime/context.js";
import { withdrawApprovals } from "../../store/approvals.js";
import { storedJournals } from "../../store/journals.js";
import { endRun, readRun, recordRunProgress, startRun } from "../../store/runs.js";
import { overlayEnvironment } from "../workspace/sandbox.js";
import type { Where } from "./config-file.js";
import { createGatekeeper, executorFor } from "./gatekeeper.js";
import { type Surroundings, survey } from "./models.js";
import { optionsFor } from "./plan.js";
import { boundsOf, termsFor } from "./terms.js";

/** The built-in agent's tools, for a model that runs elsewhere. */
export interface LentTools extends Pick<RunOptions, "root" | "mode"> {
  tools: readonly (ToolSpec & { effect: Effect })[];
  call(name: string, input: unknown, signal: AbortSignal): Promise<ToolResult | { waiting: Waiting }>;
  /** Call it when no call is in progress. What was asked for, or approved, and not used is withdrawn. */
  close(): Promise<void>;
}

/** The calls are a run like any other, so they can be audited and undone. It calls no model, and claims no budget. */
async function openLoan(context: Context, { scope, settings, overlay }: Surroundings, options: RunOptions) {
  const store = context.store.as("agent");
  const process = (await context.adapters.processes()).self();
  const title = `MCP tools in ${options.root}`;
  const paying = { account: "none", lane: "metered", budget_usd: 0 } as const;
  const id = await store.write((tx) =>
    startRun(tx, { ...scope, ...paying, ticket_id: null, phase: "mcp", runner: "mcp", title, options, process }),
  );
  const journal = await storedJournals(store, id).create(title);
  await store.write((tx) => recordRunProgress(tx, id, { conversation: journal.id, lines: [] }));
  const terms = await termsFor(context, { run: await readRun(store, id), options, settings, overlay }, false);
  const workspace = {
    ...boundsOf(context, options),
    env: overlayEnvironment(context, overlay),
    execute: executorFor(context, terms),
  };
  return { journal, terms, workspace, ...createGatekeeper({ ...context, store }, terms) };
}

/** The mode is chosen as for `t3 agent run`. Nothing is recorded until the first call. */
export async function lendTools(
  context: Context,
  flags: Where & { permission_mode?: PermissionMode | undefined },
): Promise<LentTools> {
  const around = await survey(context, flags);
  const options = optionsFor(context, around, { ...flags, provider: "mcp" }, undefined);
  const agent = await context.adapters.agent();
  const loan = once(() => openLoan(context, around, options));
  let lastChange: Promise<unknown> = Promise.resolve();
  let calls = 0;

  const make: LentTools["call"] = async (name, input, signal) => {
    const { journal, workspace, decide, refer } = await loan();
    const call = { id: randomUUID(), name, input };
    const outcome = await agent.call(call, ++calls, { workspace, journal, decide, signal });
    if (!("kind" in outcome)) return outcome;
    const waiting = await refer(outcome);
    return { waiting: { ...waiting, next: `Ask the user to run ${waiting.next}. Then make the same call again.` } };
  };

  return {
    root: options.root,
    mode: options.mode,
    tools: agent.tools,

    call(name, input, signal) {
      // An edit is worked out from the file as it is, so two changes never overlap. Reading waits for nothing.
      const { effect } = agent.tools.find((tool) => tool.name === name) ?? {};
      if (effect !== "write" && effect !== "shell") return make(name, input, signal);
      const result = lastChange.then(() => make(name, input, signal));
      lastChange = result.catch(() => {});
      return result;
    },

    async close() {
      if (calls === 0) return;
      const { terms } = await loan();
      await context.store.write(async (tx) => {
        await withdrawApprovals(tx, terms.asker, ["pending", "approved"]);
        await endRun(tx, terms.run, { outcome: "finished" });
      });
    },
  };
}
