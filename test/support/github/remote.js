import { driveFake } from "../../forge/fake/driver.js";
import { nextId } from "../../forge/fake/repository.js";

const actions = { id: 15368, slug: "github-actions" };
const conclusions = { passed: "success", failed: "failure", pending: null };
const reviewStates = { approve: "APPROVED", changes: "CHANGES_REQUESTED", comment: "COMMENTED" };

export function driveRepository(repo) {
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

  return driveFake(repo, {
    setCheck,
    requireChecks: async (branch, checks) => repo.protections.set(branch, checks.map(requirement)),
    protectBranch: async (branch) => repo.protections.set(branch, []),
    allowMergeMethods: async (methods) => (repo.mergeMethods = methods),
    markDraft: async (number) => repo.change(repo.pull(number), { draft: true }),
    /** `fields` may have a `body`, and `comments` as `{ path, line, body }`. */
    review: async (number, { verdict, author = "reviewer", ...fields }) =>
      repo.addReview(repo.pull(number), { state: reviewStates[verdict], author, ...fields }),
    requireMergeQueue: async (branch, by = "ruleset") => repo.queues.set(branch, by),

    addReview: (number, state, author = "reviewer") => repo.addReview(repo.pull(number), { state, author }),
    addCheckRun,
    addWorkflowRun,
    addStatus: (sha, fields) => repo.statuses.push({ id: nextId(), sha, ...fields }),
    addRuleset: (branches, ...rules) => repo.patternRulesets.push({ id: nextId(), branches, rules }),
    requireChecksByRule: (branch, checks) => repo.rulesets.set(branch, checks.map(requirement)),
  });
}
