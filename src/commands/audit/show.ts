import * as z from "zod";
import { done } from "../../core/problems.js";
import { isoTime } from "../../core/time.js";
import { defineCommand } from "../../runtime/command.js";
import { listApprovals } from "../../store/approvals.js";
import { askerOf, eventsOf, findRun, recordOf, topRunOf } from "../../workflows/agent/records.js";
import { runIdInput } from "../agent/inputs.js";
import { describeRun, renderRun, runShape } from "../agent/shape.js";
import { approvalShape, describeApproval } from "../approvals/shape.js";
import { paragraphs } from "../shapes.js";

export const command = defineCommand({
  details: "These outlast pruning. t3 agent show has the transcript.",
  needs: "read",
  input: runIdInput,
  positional: ["run_id"],
  output: runShape.extend({
    events: z.array(z.object({ at: z.string(), kind: z.string(), actor: z.string(), message: z.string() })),
    approvals: z.array(approvalShape).describe("Those of its whole conversation or ticket"),
  }),
  async run(input, context) {
    const { store } = context;
    const run = await findRun(context, input, input.run_id);
    const events = await eventsOf(store, run.id).orderBy("id").execute();
    const asker = run.ticket_id ?? (await askerOf(store, (await topRunOf(store, run)).conversation ?? ""));
    const approvals = await listApprovals(store, asker, ["pending", "approved", "denied", "used", "withdrawn"]);
    return done({
      ...describeRun(await recordOf(context, run)),
      events: events.map(({ at, kind, actor, message }) => ({ at: isoTime(at), kind, actor, message })),
      approvals: approvals.map(describeApproval),
    });
  },
  render: (run, layout) =>
    paragraphs(
      renderRun(run, layout),
      layout.table(run.events.map(({ at, kind, actor, message }) => [layout.time(at), actor, kind, message])),
      layout.table(run.approvals.map(({ id, state, summary }) => [`Approval ${id}`, layout.state(state), summary])),
    ),
});
