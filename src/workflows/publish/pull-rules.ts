import { join } from "node:path";
import type { PullText } from "../../core/ports/forge.js";
import { fenced, tail } from "../../core/text.js";
import { latestEvidence } from "../../store/evidence.js";
import { describeFailure } from "../deliver/commit.js";
import { isFile, readTextFile } from "../files.js";
import type { Job } from "../job.js";
import { leaksInText } from "../leaks/gates.js";
import { callHook, hookTicket } from "../projects/overlay-code.js";
import type { Repo } from "../projects/project.js";
import { type Checkout, requireClean } from "../workspace/checkout.js";
import { runE2e } from "../workspace/e2e.js";
import { runCommands, siteOf } from "../workspace/project-code.js";
import { watching } from "../workspace/watching.js";

const templates = [
  ...[".github", ".gitea", ".forgejo", "docs", "."].flatMap((folder) => [
    `${folder}/pull_request_template.md`,
    `${folder}/PULL_REQUEST_TEMPLATE.md`,
  ]),
  ".gitlab/merge_request_templates/Default.md",
  ".gitlab/merge_request_templates/default.md",
];

export function pullTemplate({ config }: Repo): string | undefined {
  const file = templates.map((path) => join(config.path, path)).find(isFile);
  return (
    file &&
    readTextFile(file)
      .replace(/^---\n[^]*?\n---\n/, "")
      .trim()
  );
}

/** What an implementer needs to know in order to pass these gates first time. */
export function describePullRules(repo: Repo): string {
  const { title_pattern, body_pattern, gates } = repo.config.pull_request;
  const template = pullTemplate(repo);
  return [
    repo.config.commit_pattern && `In ${repo.name}, \`commit_message\` must match /${repo.config.commit_pattern}/.`,
    title_pattern && `In ${repo.name}, give a \`title\` that matches /${title_pattern}/.`,
    body_pattern && `In ${repo.name}, \`summary\` must match /${body_pattern}/.`,
    ...Object.entries(gates).map(
      ([name, command]) => `Before the pull request, ${repo.name} must pass the ${name} gate: \`${command}\`.`,
    ),
    template &&
      `Write \`summary\` by filling in ${repo.name}'s template. Tick only what is true.\n\n${fenced(template, "markdown")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

async function textObjections(job: Job, { repo, worktree }: Checkout, { title, body }: PullText): Promise<string[]> {
  const { overlay } = job.project;
  const { title_pattern, body_pattern } = repo.config.pull_request;
  const leaks = await leaksInText(job.context, { overlay, repo }, "The title or description", `${title}\n${body}`);
  const validate = async () => {
    const files = await repo.git.changedFiles(worktree.base_sha, worktree.head);
    return overlay.validate_pull_request?.({ ticket: hookTicket(job.ticket), repo: repo.name, title, body, files });
  };
  return [
    ...(title_pattern && !new RegExp(title_pattern, "u").test(title)
      ? [`The title "${title}" does not match /${title_pattern}/.`]
      : []),
    ...(body_pattern && !new RegExp(body_pattern, "mu").test(body)
      ? [`The description does not match /${body_pattern}/.`]
      : []),
    ...leaks.map(({ message }) => message),
    ...((overlay.validate_pull_request && (await callHook(overlay, "validate_pull_request", validate))) ?? []),
  ];
}

async function gateObjections(job: Job, checkout: Checkout): Promise<string[]> {
  const { repo, worktree } = checkout;
  const site = { ...siteOf(checkout), env: { T3_BASE_SHA: worktree.base_sha, T3_HEAD_SHA: worktree.head } };
  const objections = [];
  for (const [name, command] of Object.entries(repo.config.pull_request.gates)) {
    requireClean(job, checkout);
    const failure = await watching(job, [checkout], "command", () => runCommands(job, site, [command]));
    if (failure) objections.push(`The ${name} gate refused. ${describeFailure(checkout, failure)}`);
  }
  return objections;
}

/** A change to what users see needs a passing end-to-end run, with screenshots, at this commit. One is run if need be. */
async function visualObjections(job: Job, checkouts: Checkout[], { repo, worktree }: Checkout): Promise<string[]> {
  const { visual_qa } = repo.config.pull_request;
  if (visual_qa.length === 0 || (await repo.git.changedFiles(worktree.base_sha, worktree.head, visual_qa)).length === 0)
    return [];
  const isProven = async () => {
    const run = await latestEvidence(job.context.store, worktree, "e2e");
    return Boolean(run?.passed && run.detail);
  };
  if (await isProven()) return [];

  let log = "";
  const audience = {
    ...job.context.audience,
    yieldTerminal: () => false,
    output: (line: string) => void (log = tail(`${log}${line}\n`, 8000)),
  };
  const { passed } = await runE2e({ ...job, context: { ...job.context, audience } }, checkouts, {
    docker: true,
    updateSnapshots: false,
    args: [],
  });
  if (await isProven()) return [];
  return [
    `Visual QA of ${repo.name}: the end-to-end tests ${passed ? "took no screenshot of the committed work." : `failed:\n\n${log}`}`,
  ];
}

/** Every reason why a change may not become a pull request with this text. */
export const pullObjections = async (
  job: Job,
  checkouts: Checkout[],
  change: Checkout,
  text: PullText,
): Promise<string[]> => [
  ...(await textObjections(job, change, text)),
  ...(await gateObjections(job, change)),
  ...(await visualObjections(job, checkouts, change)),
];
