import { titleOf } from "../../core/journal.js";
import { authorize, type PermissionMode, type Verdict } from "../../core/permissions.js";
import type { Asking, Gatekeeper, WorkspaceOptions } from "../../core/ports/agent.js";
import type { Confinement, Sandbox } from "../../core/ports/sandbox.js";
import type { CallDescription, ToolCall } from "../../core/ports/tools.js";
import { spelledOut } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import {
  type ApprovalRequest,
  type Asker,
  decideApproval,
  findDenial,
  listApprovals,
  requestApproval,
  spendApproval,
  subjectOf,
} from "../../store/approvals.js";
import { titleFor } from "../../store/journals.js";
import type { Transaction } from "../../store/store.js";

/** The terms on which one run may use its tools. */
export interface Terms {
  run: number;
  asker: Asker;
  mode: PermissionMode;
  unattended: boolean;
  fromStranger: boolean;
  sandbox(this: void): Promise<Sandbox | undefined>;
  confinement(this: void): Promise<Confinement>;
  declaredCommands(): Promise<string[]>;
  /** A person's word on a call that needs it, if one can be had now. */
  consent?(asking: Asking, shown: ApprovalRequest): Promise<boolean | undefined>;
}

/** An approval is bound to the fingerprint of what was shown. A call's id is the model's to choose, and proves nothing. */
const requestFor = (asker: Asker, { call, description, reason }: Asking): ApprovalRequest => ({
  ticket_id: typeof asker === "string" ? null : asker.id,
  subject: subjectOf(asker),
  action: "tool",
  target: description.fingerprint,
  summary: `Let the agent ${titleFor(titleOf(call))}`,
  detail: `This needs your approval because ${reason}.\n\n${spelledOut(description.preview)}`,
  commits: [],
});

const denied: Verdict = { answer: "deny", reason: "the user denied this call" };

export function createGatekeeper({ store }: Context, terms: Terms): Gatekeeper {
  const { run, asker, mode, unattended, fromStranger } = terms;

  async function weigh(description: CallDescription): Promise<Verdict> {
    const { effect, preview } = description;
    const confined = authorize("agent", "tool", { tool: { ...description, mode } });
    // Looking for a sandbox takes time, so it is left until the answer matters.
    if (confined.answer === "deny" || effect === "read" || effect === "write" || (await terms.sandbox()))
      return confined;
    const declared = effect === "shell" && unattended && (await terms.declaredCommands()).includes(preview.trim());
    return authorize("agent", "tool", {
      tool: { ...description, mode, unconfined: { unattended, declared } },
      fromStranger,
    });
  }

  /** The approval is spent before the call starts, so that a crash cannot leave it to be used again. */
  async function spendStanding(tx: Transaction, fingerprint: string): Promise<boolean> {
    const standing = (await listApprovals(tx, asker, ["approved"])).find(({ target }) => target === fingerprint);
    if (standing) await spendApproval(tx, standing.id);
    return Boolean(standing);
  }

  async function judge(call: ToolCall, description: CallDescription): Promise<Verdict> {
    const verdict = await weigh(description);
    if (verdict.answer === "deny" || description.effect === "read" || description.effect === "inspect") return verdict;
    if (await findDenial(store, asker, "tool", description.fingerprint)) return denied;
    if (verdict.answer === "allow" || (await store.write((tx) => spendStanding(tx, description.fingerprint))))
      return { answer: "allow" };

    const asking = { kind: "waiting", call, description, reason: verdict.reason } as const;
    const request = requestFor(asker, asking);
    const consents = await terms.consent?.(asking, request);
    if (consents === undefined) return verdict;
    return store.write(async (tx): Promise<Verdict> => {
      const { id, state } = await requestApproval(tx, request);
      if (state === "pending" || !consents) await decideApproval(tx, id, consents ? "approved" : "denied");
      return (await spendStanding(tx, request.target)) ? { answer: "allow" } : denied;
    });
  }

  return {
    async decide(call, description) {
      const verdict = await judge(call, description);
      if (verdict.answer !== "deny") return verdict;
      const message = `${titleFor(titleOf(call))}: ${verdict.reason}`;
      const ticket = typeof asker === "string" ? null : asker.id;
      await store.write((tx) => tx.log({ kind: "tool.refused", run, ticket, message }));
      return verdict;
    },

    async refer(asking) {
      const { id, summary } = await store.write((tx) => requestApproval(tx, requestFor(asker, asking)));
      return {
        kind: "approval",
        id,
        message: summary,
        next: `t3 approvals show ${id}, then t3 approvals approve ${id}`,
      };
    },
  };
}

/** Runs the agent's commands. One that only inspects gets nowhere to write and nothing to connect to. */
export const executorFor =
  ({ adapters }: Context, terms: Pick<Terms, "sandbox" | "confinement">): WorkspaceOptions["execute"] =>
  async (launch, effect) => {
    const processes = await adapters.processes();
    const sandbox = await terms.sandbox();
    if (!sandbox) return processes.supervise(launch);
    const full = await terms.confinement();
    const readOnly = [...full.readOnly, ...full.writable];
    const passive = { ...full, readOnly, writable: [], allowedHosts: [], reaches: [], sockets: [] };
    return processes.supervise(await sandbox.confine(launch, effect === "inspect" ? passive : full));
  };
