import * as z from "zod";
import type { Check, Pull } from "../../../core/ports/forge.js";
import { type Api, route } from "../api.js";
import { awaitedCheck, newestBy, readJobLog, stateOf } from "../checks.js";
import { isHidden } from "../failures.js";
import { type Requirement, readRequirements } from "./rules.js";

const progressSchema = z.object({
  id: z.number(),
  status: z.string().nullable(),
  conclusion: z.string().nullable(),
  html_url: z.string().nullable(),
});

const checkRunSchema = progressSchema.extend({
  name: z.string(),
  app: z.object({ id: z.number(), slug: z.string().optional() }).nullable(),
  check_suite: z.object({ id: z.number() }).nullable(),
  output: z.object({ title: z.string().nullable(), summary: z.string().nullable(), text: z.string().nullable() }),
});

const workflowRunSchema = progressSchema.extend({
  path: z.string(),
  workflow_id: z.number(),
  event: z.string(),
  check_suite_id: z.number().optional(),
});

const statusSchema = z.object({
  context: z.string(),
  state: z.string(),
  description: z.string().nullable(),
  target_url: z.string().nullable(),
});

const checkRunsSchema = z.object({ check_runs: z.array(checkRunSchema) }).transform((page) => page.check_runs);
const statusesSchema = z.object({ statuses: z.array(statusSchema) }).transform((page) => page.statuses);
const workflowRunsSchema = z
  .object({ workflow_runs: z.array(workflowRunSchema) })
  .transform((page) => page.workflow_runs);

type CheckRun = z.infer<typeof checkRunSchema>;
type WorkflowRun = z.infer<typeof workflowRunSchema>;

const progressOf = ({ status, conclusion }: z.infer<typeof progressSchema>) =>
  status === "completed" ? stateOf(conclusion) : "pending";

const isFromActions = (run: CheckRun) => run.app?.slug === "github-actions";

const workflowKey = ({ workflow_id, event }: WorkflowRun) => `${workflow_id} ${event}`;

/**
 * A workflow that runs again on a commit gets a new suite, and the old suite's results linger. A job is dropped only
 * for a newer one of the same workflow, event and name, so one whose workflow we cannot see still counts.
 */
function withoutSuperseded(runs: CheckRun[], workflows: WorkflowRun[]): CheckRun[] {
  const workflowOfSuite = new Map(workflows.map((workflow) => [workflow.check_suite_id, workflowKey(workflow)]));
  const keyOf = ({ id, name, check_suite }: CheckRun) =>
    `${(check_suite && workflowOfSuite.get(check_suite.id)) ?? id} ${name}`;
  const newest = newestBy(runs, keyOf);
  return runs.filter((run) => run.check_suite?.id === newest.get(keyOf(run))?.check_suite?.id);
}

/** Workflows whose jobs do not tell the whole story: the next job is not queued yet, or none could start. */
function unreportedWorkflows(runs: CheckRun[], workflows: WorkflowRun[]): Check[] {
  return [...newestBy(workflows, workflowKey).values()].flatMap((workflow) => {
    const state = progressOf(workflow);
    const isTold = runs.some((run) => run.check_suite?.id === workflow.check_suite_id && progressOf(run) === state);
    if (state === "passed" || isTold) return [];
    const summary = `The workflow's state is ${workflow.conclusion ?? workflow.status}.`;
    return { name: workflow.path, state, url: workflow.html_url, readLog: async () => summary };
  });
}

function fromCheckRun(api: Api, run: CheckRun): Check {
  const { title, summary, text } = run.output;
  return {
    name: run.name,
    state: progressOf(run),
    url: run.html_url,
    async readLog() {
      // An Actions job has the id of its check run.
      const log = isFromActions(run) ? await readJobLog(api, run.id) : undefined;
      return log ?? [title, summary, text].filter(Boolean).join("\n\n");
    },
  };
}

const fromStatus = ({ context, state, target_url, description }: z.infer<typeof statusSchema>): Check => ({
  name: context,
  state: stateOf(state),
  url: target_url,
  readLog: async () => description ?? "",
});

/** Asks one thing at a time, as GitHub's secondary rate limits want. A token that may not see the checks throws. */
export async function readChecks(api: Api, { head, base }: Pull): Promise<Check[]> {
  const allRuns = await api.list(route`/commits/${head}/check-runs`, checkRunsSchema, { filter: "latest" });
  const workflows = allRuns.some(isFromActions)
    ? await api.list("/actions/runs", workflowRunsSchema, { head_sha: head }, isHidden)
    : [];
  const statuses = await api.list(route`/commits/${head}/status`, statusesSchema);
  const requirements = await readRequirements(api, base);

  const runs = withoutSuperseded(allRuns, workflows);
  // A status does not say which app sent it. GitHub checks that itself when asked to merge.
  const hasReported = ({ name, app }: Requirement) =>
    statuses.some(({ context }) => context === name) ||
    runs.some((run) => run.name === name && (!app || app === -1 || run.app?.id === app));
  const awaited = new Set(requirements.filter((requirement) => !hasReported(requirement)).map(({ name }) => name));
  return [
    ...runs.map((run) => fromCheckRun(api, run)),
    ...unreportedWorkflows(runs, workflows),
    ...statuses.map(fromStatus),
    ...[...awaited].map(awaitedCheck),
  ];
}
