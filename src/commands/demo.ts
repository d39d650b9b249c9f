import { chmodSync, cpSync, mkdtempSync, readdirSync, realpathSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { pickVariables } from "../core/environment.js";
import { setbackOf } from "../core/problems.js";
import { parseAgentChoice } from "../core/runner-spec.js";
import { shellWord } from "../core/text.js";
import { defineCommand } from "../runtime/command.js";
import type { Context } from "../runtime/context.js";
import { decideApproval, readApproval } from "../store/approvals.js";
import { admitForDelivery, deliverNow, queueDelivery } from "../workflows/deliver/deliver.js";
import { lines, readStanding, renderWaiting, standingShape } from "./shapes.js";

/** A copy of the sample project, and a context whose store and workspaces are in the same scratch folder. */
async function setStage(context: Context) {
  const dir = realpathSync(mkdtempSync(join(context.env.TMPDIR || tmpdir(), "t3-demo-")));
  cpSync(join(context.packageRoot, "examples/demo"), dir, { recursive: true });
  // The copy has the modes of the installation, which may be read-only.
  for (const name of ["", ...readdirSync(dir, { recursive: true, encoding: "utf8" })])
    chmodSync(join(dir, name), statSync(join(dir, name)).mode | 0o200);
  const env = {
    ...pickVariables(context.env, (name) => !name.startsWith("T3_") || /^T3_(\w+_LOGIN|SANDBOX|MODELS)$/.test(name)),
    T3_HOME: join(dir, "store"),
    T3_WORKSPACE_DIR: join(dir, "workspace"),
  };
  const cwd = join(dir, "split-bill");
  await (await context.adapters.git()).create(cwd, { name: "t3 demo", email: "demo@example.invalid" });
  return { dir, stage: context.open({ actor: "person", cwd, env, overlay: undefined }) };
}

export const command = defineCommand({
  details:
    "The agent's tools, git, the checks, the store and the merge gate are real. Only the model's replies are scripted, unless you choose an agent.",
  needs: "work",
  alsoNeeds: ({ agent }) => (agent ? ["configure"] : []),
  input: z.object({
    agent: z.array(z.string()).optional().describe("A real agent, such as claude, in place of the script"),
  }),
  output: standingShape.extend({ dir: z.string(), scripted: z.boolean() }),

  async run({ agent }, context) {
    const chosen = agent && parseAgentChoice(agent);
    const { dir, stage } = await setStage(context);
    const script = `builtin:replay/${join(dir, "replies.jsonl")}`;
    const options = { agent: { default: script, ...chosen } };
    if (!chosen?.default)
      context.audience.note(
        "The model's replies are scripted. The agent's tools, git, the checks, the store and the merge gate are real.",
      );
    try {
      const admitted = await admitForDelivery(stage, join(dir, "ticket.md"), options);
      const { id } = admitted.ticket;
      await queueDelivery(stage, id, options);
      let waiting = await deliverNow(stage, admitted, 0);
      // Only the merge is the demo's to approve. A real agent's command is not.
      while (waiting?.kind === "approval" && (await readApproval(stage.store, waiting.id ?? 0)).action !== "tool") {
        const approval = waiting.id ?? 0;
        context.audience.note(`${waiting.message}? A real ticket waits for you here. The demo says yes.`);
        await stage.store.write((tx) => decideApproval(tx, approval, "approved"));
        waiting = await deliverNow(stage, admitted, 0);
      }
      return {
        status: waiting ? "waiting" : "done",
        value: { ...(await readStanding(stage, id, waiting)), dir, scripted: !chosen?.default },
      };
    } catch (error) {
      context.audience.note(`The demo's store is T3_HOME=${shellWord(stage.home)}`);
      return setbackOf(error);
    } finally {
      await stage.store.close();
    }
  },

  render: ({ ticket, state, pull_requests, waiting, dir }, layout) =>
    lines(
      `${layout.strong(ticket)} is ${layout.state(state)}.`,
      ...pull_requests.map((pull) => `${pull.url} is ${layout.state(pull.state)}.`),
      waiting && renderWaiting(waiting, layout),
      "\nTo look around:",
      `  git -C ${shellWord(join(dir, "split-bill"))} show`,
      `  T3_HOME=${shellWord(join(dir, "store"))} t3 ticket show ${ticket}`,
    ),
});
