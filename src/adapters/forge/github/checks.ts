import * as z from "zod";
import type { Check, Pull } from "../../../core/ports/forge.js";
import { type Api, route } from "../api.js";
import { awaitedCheck, newestBy, stateOf } from "../checks.js";
import { isHidden, type Reply, reasonOf } from "../failures.js";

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

const protectedChecksSchema = z.object({
  enforcement_level: z.string().optional(),
  contexts: z.array(z.string()),
  checks: z.array(z.object({ context: z.string(), app_id: z.number().nullable() })).default([]),
});

const branchSchema = z.object({
  protection: z.object({ required_status_checks: protectedChecksSchema.optional() }).optional(),
});

const ruleCheckSchema = z.object({ context: z.string(), integration_id: z.number().nullish() });
const rulesSchema = z.array(
  z.object({ parameters: z.object({ required_status_checks: z.array(ruleCheckSchema).optional() }).optional() }),
);

type CheckRun = z.infer<typeof checkRunSchema>;
type WorkflowRun = z.infer<typeof workflowRunSchema>;

interface Requirement {
  name: string;
  /** The app that must report it. Any will do when this is missing or -1. */
  app?: number | null | undefined;
}

const progressOf = ({ status, conclusion }: z.infer<typeof progressSchema>) =>
  status === "completed" ? stateOf(conclusion) : "pending";

const isFromActions = (run: CheckRun) => run.app?.slug === "github-actions";

const workflowKey = ({ workflow_id, event }: WorkflowRun) => `${workflow_id} ${event}`;

/** Older servers have no rulesets, and neither have private repositories on the free plan. */
const hasNoRulesets = (reply: Reply) =>
  reply.status === 404 || (reply.status === 403 && /upgrade to github/i.test(reasonOf(reply)));

/** Branch protection and rulesets can each require checks. Reading them this way needs no administrator. */
async function readRequirements(api: Api, base: string): Promise<Requirement[]> {
  const branch = await api.read(route`/branches/${base}`, branchSchema);
  const rules = await api.list(route`/rules/branches/${base}`, rulesSchema, {}, hasNoRulesets);
  const listed = branch.protection?.required_status_checks;
  const enforced = listed?.enforcement_level === "off" ? undefined : listed;
  return [
    ...(enforced?.contexts ?? []).map((name) => ({ name })),
    ...(enforced?.checks ?? []).map(({ context, app_id }) => ({ name: context, app: app_id })),
    ...rules
      .flatMap((rule) => rule.parameters?.required_status_checks ?? [])
      .map(({ context, integration_id }) => ({ name: context, app: integration_id })),
  ];
}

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
      const log = isFromActions(run) ? await api.readJobLog(run.id) : undefined;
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
