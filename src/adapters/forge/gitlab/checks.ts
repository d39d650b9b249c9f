import * as z from "zod";
import type { Check, Pull } from "../../../core/ports/forge.js";
import { inert } from "../../../core/text.js";
import { type Api, route } from "../api.js";
import { awaitedCheck, newestBy, withoutTimestamps } from "../checks.js";
import { textSchema } from "../rows.js";
import { type Project, readProject } from "./project.js";
import { pipelineSchema, readRow } from "./pulls.js";

/** A job, or a status that another system has reported. */
const statusSchema = z.object({
  id: z.number(),
  pipeline_id: z.number().optional(),
  name: z.string(),
  status: z.string(),
  allow_failure: z.boolean(),
  description: textSchema,
  target_url: z.string().nullish(),
});

const commitSchema = z.object({ parent_ids: z.array(z.string()) });

type Pipeline = z.infer<typeof pipelineSchema>;
type Status = z.infer<typeof statusSchema>;

/** A pipeline that was skipped, or waits for a person, has not passed. */
const unfinished = /^(created|waiting_for_\w+|preparing|pending|running|scheduled|manual|skipped)$/;

function stateOf(status: string): Check["state"] {
  if (status === "success") return "passed";
  return unfinished.test(status) ? "pending" : "failed";
}

/** A job that did not run, and need not, is no evidence either way. */
const counts = ({ status, allow_failure }: Status) => status !== "skipped" && !(status === "manual" && allow_failure);

/** Without the runner's colours, the marks that fold its sections, and the time and stream before each line. */
const plainLog = (trace: string) =>
  inert(
    withoutTimestamps(trace.replace(/^(\S+Z )\d\d[OE][ +]/gm, "$1")).replace(/section_(start|end):\d+:[^\r\n]*\r/g, ""),
  );

/** A fork's pipeline may belong to the fork. */
const projectOf = (api: Api, { project_id }: Pipeline) => api.below(route`/projects/${project_id}`);

/** The merge request's own pipeline lags behind a push, and may have run on a trial merge rather than on the head. */
async function isAbout(api: Api, pipeline: Pipeline, { number, head }: Pull): Promise<boolean> {
  if (pipeline.sha === head) return true;
  if (!pipeline.ref.startsWith(`refs/merge-requests/${number}/`)) return false;
  const commit = await projectOf(api, pipeline).read(route`/repository/commits/${pipeline.sha}`, commitSchema);
  return !pipeline.ref.endsWith("/head") && commit.parent_ids[1] === head;
}

/** Leaving a train cancels its pipeline, which says nothing about the change. The one before the train does. */
async function readOwnPipeline(api: Api, number: number): Promise<Pipeline | null | undefined> {
  const { head_pipeline: own } = await readRow(api, number);
  if (own?.ref !== `refs/merge-requests/${number}/train` || !own.status.startsWith("cancel")) return own;
  return (await api.list("/pipelines", z.array(pipelineSchema), { ref: `refs/merge-requests/${number}/merge` }))[0];
}

async function readPipelines(api: Api, pull: Pull, { builds_access_level }: Project): Promise<Pipeline[]> {
  const own = await readOwnPipeline(api, pull.number);
  // With its own CI turned off GitLab forbids the list, and shows another system's pipeline only on the merge request.
  const pipelines =
    builds_access_level === "disabled" ? [] : await api.list("/pipelines", z.array(pipelineSchema), { sha: pull.head });
  if (own && (await isAbout(api, own, pull))) pipelines.unshift(own);
  return [...newestBy(pipelines, ({ source, ref }) => `${source} ${ref}`).values()];
}

async function checksOf(api: Api, pipeline: Pipeline): Promise<Check[]> {
  const { id, sha, status, web_url } = pipeline;
  const project = projectOf(api, pipeline);
  const rows = await project.list(route`/repository/commits/${sha}/statuses`, z.array(statusSchema), {
    pipeline_id: String(id),
  });
  const checks = rows
    // Older servers ignore the filter.
    .filter((row) => (row.pipeline_id ?? id) === id && counts(row))
    .map((row): Check => ({
      name: row.name,
      state: ["failed", "canceled"].includes(row.status) && row.allow_failure ? "passed" : stateOf(row.status),
      url: row.target_url ?? web_url,
      readLog: async () => plainLog((await project.readLog(route`/jobs/${row.id}/trace`)) ?? "") || row.description,
    }));
  // Its jobs do not tell the whole story when its configuration is invalid, or a pipeline that it started fails.
  const state = stateOf(status);
  if (checks.some((check) => check.state === state || check.state === "failed")) return checks;
  return [
    ...checks,
    { name: "pipeline", state, url: web_url, readLog: async () => `The pipeline's status is ${status}.` },
  ];
}

export async function readChecks(api: Api, pull: Pull): Promise<Check[]> {
  const project = await readProject(api);
  const checks: Check[] = [];
  for (const pipeline of await readPipelines(api, pull, project)) checks.push(...(await checksOf(api, pipeline)));
  if (checks.length > 0) return checks;
  return project.only_allow_merge_if_pipeline_succeeds ? [awaitedCheck("pipeline")] : [];
}
