import { rawGit } from "./git.js";
import { nextId } from "./repository.js";

const actions = { id: 15368, slug: "github-actions" };
const conclusions = { passed: "success", failed: "failure", pending: null };

/** What a test does to a repository of the fake, as its people and its CI would. */
export function driveRepository(repo) {
  function addReview(number, state, author = "reviewer") {
    const pull = repo.item(number);
    pull.reviews.push({ id: nextId(), author, state, sha: pull.head });
  }

  const requirement = (check) => (typeof check === "string" ? { context: check } : check);

  function addCheckRun(sha, fields) {
    repo.checkRuns.push({ id: nextId(), sha, app: actions, suite: nextId(), summary: null, ...fields });
  }

  /** A run of an Actions workflow, in a new suite. `jobs` maps each job's name to its conclusion, null if unfinished. */
  function addWorkflowRun(sha, workflow, { conclusion, event = "pull_request", jobs = {} }) {
    const workflowId = repo.workflowRuns.find((run) => run.workflow === workflow)?.workflowId ?? nextId();
    const run = { id: nextId(), suite: nextId(), sha, workflow, workflowId, event, conclusion };
    repo.workflowRuns.push(run);
    for (const [name, result] of Object.entries(jobs)) addCheckRun(sha, { name, suite: run.suite, conclusion: result });
    return run;
  }

  /** Each check is the only job of a workflow of its own. Setting it again reruns the job. */
  async function setCheck(sha, name, result, log = "") {
    const conclusion = conclusions[result];
    if (conclusion === undefined) throw new Error(`A check is passed, failed or pending, not ${result}.`);
    const known = repo.workflowRuns.findLast((run) => run.sha === sha && run.workflow === name);
    const run = Object.assign(known ?? addWorkflowRun(sha, name, {}), { conclusion });
    addCheckRun(sha, { name, suite: run.suite, conclusion, log });
  }

  const sharedWithGitea = {
    async createIssue({ title, body, author = "owner" }) {
      const { number } = repo.addItem({ title, body, author });
      return { number, url: `${repo.serverUrl}/${repo.fullName}/issues/${number}` };
    },
    comment: async (number, body, author = "owner") => repo.item(number).comments.push({ id: nextId(), author, body }),
    issueIsOpen: async (number) => repo.item(number).state === "open",

    setCheck,
    requireChecks: async (branch, checks) => repo.protections.set(branch, checks.map(requirement)),
    allowMergeMethods: async (methods) => (repo.mergeMethods = methods),

    requestChanges: async (number) => addReview(number, "CHANGES_REQUESTED"),
    approve: async (number) => addReview(number, "APPROVED"),
    commentInReview: async (number) => addReview(number, "COMMENTED"),
    closePull: async (number) => (repo.item(number).state = "closed"),
    markDraft: async (number) => (repo.item(number).draft = true),
    pulls: async () =>
      repo.pulls.map(({ number, state, mergeCommit, head, branch, base, title, body = "" }) => ({
        number,
        head,
        branch,
        base,
        title,
        body,
        state: mergeCommit ? "merged" : state,
      })),

    readFile: async (ref, path) => (await rawGit(repo.directory, ["cat-file", "blob", `${ref}:${path}`])).toString(),
    branches: async () => [...repo.tips.keys()],
  };

  return {
    ...sharedWithGitea,
    /** The records themselves, for what is too rare to have a method. */
    state: repo,
    addReview,
    addCheckRun,
    addWorkflowRun,
    addStatus: (sha, fields) => repo.statuses.push({ id: nextId(), sha, ...fields }),
    requireChecksByRule: (branch, checks) => repo.rulesets.set(branch, checks.map(requirement)),

    /**
     * Gives each head that is pushed from now on a check named "ci", before the push returns. `decide(sha, branch)`
     * answers "passed", "failed" or "pending", or `{ state, name?, log? }`, or nothing for no check. It may be async.
     */
    autoCheck(decide) {
      repo.onPush = async ({ sha, branch }) => {
        const verdict = await decide(sha, branch);
        if (verdict) await setCheck(sha, verdict.name ?? "ci", verdict.state ?? verdict, verdict.log);
      };
    },
  };
}
