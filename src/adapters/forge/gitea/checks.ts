import * as z from "zod";
import type { Check, Pull } from "../../../core/ports/forge.js";
import { escapeRegExp } from "../../../core/text.js";
import { type Api, route } from "../api.js";
import { awaitedCheck, newestBy, readJobLog, stateOf } from "../checks.js";
import { isHidden } from "../failures.js";

const statusesSchema = z.array(
  z.object({
    id: z.number(),
    context: z.string(),
    status: z.string(),
    description: z.string(),
    target_url: z.string(),
  }),
);

const branchSchema = z.object({
  enable_status_check: z.boolean(),
  status_check_contexts: z.array(z.string()).nullable(),
});

const linkedSchema = z.array(z.object({ id: z.number(), html_url: z.string() }));
const runsSchema = z.object({ workflow_runs: linkedSchema }).transform((page) => page.workflow_runs);
const jobsSchema = z.object({ jobs: linkedSchema }).transform((page) => page.jobs);

/** A status from Gitea Actions links to its job's page, whose numbers are not the ids that the API wants. */
async function readActionsLog(api: Api, head: string, link: string): Promise<string | undefined> {
  const [jobPath, runPath] = /(\/actions\/runs\/\d+)\/jobs\/\d+$/.exec(link) ?? [];
  if (!jobPath || !runPath) return undefined;
  const runs = await api.list("/actions/runs", runsSchema, { head_sha: head }, isHidden);
  const run = runs.find(({ html_url }) => html_url.endsWith(runPath));
  const jobs = run ? await api.list(route`/actions/runs/${run.id}/jobs`, jobsSchema, {}, isHidden) : [];
  const job = jobs.find(({ html_url }) => html_url.endsWith(jobPath));
  return job && readJobLog(api, job.id);
}

/** Required checks are globs in which `*` also matches a slash, and parentheses are plain text. */
function globSource(glob: string): string {
  return glob.replace(/\\(.)|\{([^{}]*)\}|\[(!?)(\w-\w|\w+)\]|[^\w\s]/g, (token, ...groups: (string | undefined)[]) => {
    const [literal, choices, negated, characters] = groups;
    if (choices !== undefined) return `(?:${choices.split(",").map(globSource).join("|")})`;
    if (characters !== undefined) return `[${negated ? "^" : ""}${characters}]`;
    if (token === "*") return ".*";
    return token === "?" ? "." : escapeRegExp(literal ?? token);
  });
}

/** Judges the whole history of statuses, because Gitea's combined status covers only the page that it returns. */
export async function readChecks(api: Api, { head, base, url }: Pull): Promise<Check[]> {
  // The default order is by the second, which leaves rows free to swap between pages.
  const history = await api.list(route`/commits/${head}/statuses`, statusesSchema, { sort: "leastindex" });
  const branch = await api.read(route`/branches/${base}`, branchSchema);

  const reported = [...newestBy(history, ({ context }) => context).values()].map(
    ({ context, status, target_url, description }): Check => ({
      name: context,
      state: stateOf(status),
      // Gitea Actions links without a host.
      url: target_url.startsWith("/") ? new URL(url).origin + target_url : target_url || null,
      readLog: async () => (await readActionsLog(api, head, target_url)) ?? description,
    }),
  );
  const required = branch.enable_status_check ? (branch.status_check_contexts ?? []) : [];
  const awaited = required.filter(
    (glob) => !reported.some(({ name }) => new RegExp(`^${globSource(glob)}$`).test(name)),
  );
  return [...reported, ...awaited.map(awaitedCheck)];
}
