import { driveFake } from "../../forge/fake/driver.js";
import { nextId } from "../../forge/fake/repository.js";

const jobStatuses = { passed: "success", failed: "failed", pending: "running" };

export function driveRepository(repo) {
  /** `jobs` are `{ name, status, allowFailure?, log?, description? }`. They decide the `status`, unless it is given. */
  function addPipeline(sha, { ref = "branch", source = "push", jobs = [], ...fields } = {}) {
    const pipeline = { id: nextId(), sha, ref, source, jobs: jobs.map((job) => ({ id: nextId(), ...job })), ...fields };
    repo.pipelines.push(pipeline);
    return pipeline;
  }

  return driveFake(repo, {
    /** Each check is a job of the commit's pipeline. Setting it again retries the job. */
    async setCheck(sha, name, result, log = "") {
      const status = jobStatuses[result];
      if (!status) throw new Error(`A check is passed, failed or pending, not ${result}.`);
      const pipeline = repo.pipelines.findLast((each) => each.sha === sha) ?? addPipeline(sha);
      pipeline.jobs = [...pipeline.jobs.filter((job) => job.name !== name), { id: nextId(), name, status, log }];
    },
    /** GitLab can require only a whole pipeline, and of every branch. */
    requireChecks: async () => (repo.settings.only_allow_merge_if_pipeline_succeeds = true),
    protectBranch: async (branch) => repo.protectedBranches.add(branch),

    /** A project cannot allow both "merge" and "rebase", and given both it allows "merge". */
    async allowMergeMethods(methods) {
      const whenAllowed = methods.length === 1 ? "always" : "default_off";
      repo.settings.merge_method = methods.includes("merge") ? "merge" : "ff";
      repo.settings.squash_option = methods.includes("squash") ? whenAllowed : "never";
    },
    markDraft: async (number) => repo.change(repo.pull(number), { title: `Draft: ${repo.pull(number).title}` }),

    /** As from GitLab's own page: a note for each of `comments`, a plain one for the `body`, and then the verdict. */
    async review(number, { verdict, author = "reviewer", body = "Reviewed.", comments = [] }) {
      const pull = repo.pull(number);
      for (const comment of comments) repo.addComment(pull, { author, ...comment });
      repo.addComment(pull, { author, body });
      repo.change(pull, { reviewers: [...new Set([...pull.reviewers, author])] });
      if (verdict !== "comment") repo.setVerdict(pull, author, verdict);
    },
    /** Merge trains are a setting of the whole project. */
    requireMergeQueue: async () => (repo.settings.merge_trains_enabled = true),

    addPipeline,
    /** A pipeline on a trial merge of a merge request's present head into its base. */
    async addMergedResultsPipeline(number, fields) {
      const sha = await repo.commitFor(repo.pull(number), "merge", "Trial merge");
      return addPipeline(sha, { ref: `${repo.pullRefs}/${number}/merge`, source: "merge_request_event", ...fields });
    },
  });
}
