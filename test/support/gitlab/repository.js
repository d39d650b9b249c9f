import { FakeRepository } from "../../forge/fake/repository.js";

const commandLine = /^\/(approve|assign|close|draft|label|merge|ready|shrug|target_branch)( [^\n]*)?[ \t]*(\n|$)/gim;

export const isDraft = ({ title }) => /^(draft:|\[draft\]|\(draft\))/i.test(title);

export class Repository extends FakeRepository {
  fullName = `${this.owner}/team/${this.name}`;
  pullRefs = "refs/merge-requests";
  /** The project's settings, under the API's names. */
  settings = {
    merge_method: "merge",
    squash_option: "default_off",
    builds_access_level: "enabled",
    merge_trains_enabled: false,
    only_allow_merge_if_pipeline_succeeds: false,
  };
  /** Only the owner may merge into these. */
  protectedBranches = new Set();
  /** Maps an account that cannot push to its access level, such as 20 for a reporter. */
  roles = new Map();
  pipelines = [];
  /** What a push rule says against every merge, if a test sets it. */
  pushRuleError = null;
  /** Every quick action that has run. */
  quickActions = [];

  /** Issues and merge requests are numbered separately. */
  nextNumber = (isPull) => (isPull ? this.pulls : this.issues).length + 1;

  webUrlOf = ({ branch, number }) =>
    `${this.serverUrl}/${this.fullName}/-/${branch ? "merge_requests" : "issues"}/${number}`;

  methodFor(squash) {
    if (this.settings.merge_method === "ff") return squash ? "squash" : "fast-forward";
    return squash ? "squash, then merge" : "merge";
  }

  queueMethod = (pull) => this.methodFor(pull.squash);

  /** `verdicts` maps an account to "approve" or "changes". */
  addPull(fields) {
    const squash = this.settings.squash_option === "default_on";
    return super.addPull({ verdicts: new Map(), autoMerge: false, squash, ...fields });
  }

  setVerdict(pull, author, verdict) {
    pull.verdicts.set(author, verdict);
    const body = verdict === "approve" ? "approved this merge request" : "requested changes";
    this.addComment(pull, { author, body, system: true });
  }

  /** Takes the commands out of a note or description, and gives what is left. */
  runQuickActions(text) {
    const taken = (line) => {
      this.quickActions.push(line.trim());
      return "";
    };
    return text.replaceAll("\r", "").replace(commandLine, taken).trimEnd();
  }

  statusOf({ status, jobs }) {
    const required = jobs.filter((job) => !job.allowFailure).map((job) => job.status);
    return status ?? ["running", "failed", "canceled", "manual"].find((each) => required.includes(each)) ?? "success";
  }

  /** As on GitLab, it stays the pipeline of an earlier head until the new head has one. */
  headPipeline(pull) {
    const isOurs = ({ sha, ref }) => sha === pull.head || ref.startsWith(`${this.pullRefs}/${pull.number}/`);
    pull.pipeline = this.pipelines.findLast(isOurs) ?? pull.pipeline;
    return pull.pipeline;
  }

  async checkMergeability(pull) {
    if (pull.state !== "open" || pull.mergeable !== null) return;
    pull.mergeable = Boolean(await this.mergedTree(pull));
    pull.isBehind = !(await this.contains(pull.head, pull.baseSha));
  }

  /** The first obstacle. A test can set `forcedStatus` for one that the fake does not model. */
  detailedStatusOf(pull) {
    const pipeline = this.headPipeline(pull);
    const ci = pipeline && this.statusOf(pipeline);
    const needsCi = this.settings.only_allow_merge_if_pipeline_succeeds && ci !== "success";
    if (pull.state !== "open") return "not_open";
    if (pull.forcedStatus) return pull.forcedStatus;
    if (pull.mergeable === null) return "checking";
    if (isDraft(pull)) return "draft_status";
    if ([...pull.verdicts.values()].includes("changes")) return "requested_changes";
    if (needsCi) return ci === "running" ? "ci_still_running" : "ci_must_pass";
    if (!pull.mergeable) return "conflict";
    const mustContainBase = this.settings.merge_method !== "merge" && !this.settings.merge_trains_enabled;
    return mustContainBase && pull.isBehind ? "need_rebase" : "mergeable";
  }
}
