import { join } from "node:path";
import { once } from "../../core/async.js";
import type { Overlay } from "../../core/overlay.js";
import type { Bounds } from "../../core/ports/agent.js";
import type { RunOptions } from "../../core/run-options.js";
import type { Context } from "../../runtime/context.js";
import type { Settings } from "../../runtime/settings.js";
import { type ApprovalRequest, readApproval, withdrawApprovals } from "../../store/approvals.js";
import { titleFor } from "../../store/journals.js";
import { type Run, runsIn } from "../../store/runs.js";
import { gitMetadata } from "../workspace/git-metadata.js";
import { confinementIn, findSandbox, hiddenPaths } from "../workspace/sandbox.js";
import type { Terms } from "./gatekeeper.js";
import { askerOf } from "./records.js";

/** A run that is on the ledger. */
export interface OpenRun {
  run: Run;
  options: RunOptions;
  settings: Settings;
  overlay: Overlay | undefined;
}

/** File tools refuse these wherever they are. A command is kept from those that the root has. */
const agentSettings = [".teaagent", ".t3x", ".claude", ".codex", ".mcp.json"];

/** The approvals that still wait for a call with this id in the same folder. */
async function waitingUnder({ store }: Context, { run, options }: OpenRun, id: string) {
  const waiters = await runsIn(store, run).select(["waiting", "options"]).where("outcome", "=", "waiting").execute();
  const same = waiters.filter((each) => each.waiting?.call_id === id && each.options?.root === options.root);
  const approvals = await Promise.all(same.map(({ waiting }) => readApproval(store, waiting?.id ?? 0)));
  return approvals.filter(({ state }) => state === "pending" || state === "approved");
}

/** An approved id is good for one call. Where a call with that id has been shown, it is good only for the very same. */
function consentFor(context: Context, started: OpenRun, asksInPerson: boolean): Terms["consent"] {
  const unused = new Set(started.options.approveCallIds);
  async function isApproved(id: string, { target, subject }: ApprovalRequest) {
    if (!unused.has(id)) return false;
    const shown = await waitingUnder(context, started, id);
    const same = shown.filter((approval) => approval.target === target);
    if (shown.length > 0 && same.length === 0) return false;
    for (const other of same.filter((approval) => approval.subject !== subject))
      await context.store.write((tx) => withdrawApprovals(tx, other.subject, ["pending", "approved"]));
    const used = { kind: "tool.preapproved", run: started.run.id, message: titleFor(id), data: { call_id: id } };
    await context.store.write((tx) => tx.log(used));
    return unused.delete(id);
  }
  return async ({ call }, request) =>
    (await isApproved(call.id, request)) ||
    (asksInPerson ? context.audience.confirm?.(request.summary, request.detail) : undefined);
}

export async function termsFor(context: Context, started: OpenRun, asksInPerson: boolean): Promise<Terms> {
  const { run, options, settings } = started;
  const { root, mode } = options;
  const overlayHere = async () =>
    started.overlay ??
    (run.overlay ? (await import("../projects/overlays.js")).implicitOverlay(run.overlay) : undefined);
  return {
    run: run.id,
    asker: await askerOf(context.store, run.conversation ?? ""),
    mode,
    unattended: run.mark !== null || context.actor !== "person",
    fromStranger: false,
    sandbox: async () => (mode === "danger-full-access" ? undefined : findSandbox(context, settings)),
    confinement: once(async () => {
      const usual = await confinementIn(context, await overlayHere(), [root]);
      return { ...usual, readOnly: [...usual.readOnly, ...agentSettings.map((name) => join(root, name))] };
    }),
    async declaredCommands() {
      const overlay = await overlayHere();
      const project = overlay && (await (await import("../projects/project.js")).openProject(context, overlay));
      const commands = project?.repos.find(({ config }) => config.path === run.repo)?.commands;
      return commands ? [...commands.setup, ...commands.checks] : [];
    },
    consent: consentFor(context, started, asksInPerson),
  };
}

export const boundsOf = (context: Context, { root, mode }: RunOptions): Bounds => ({
  root,
  hiddenPaths: hiddenPaths(context),
  readOnlyPaths: mode === "danger-full-access" ? [] : gitMetadata(root),
});
