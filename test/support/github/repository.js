import { FakeRepository, nextId, now } from "../../forge/fake/repository.js";

export class Repository extends FakeRepository {
  fullName = `${this.owner}/${this.name}`;
  pullRefs = "refs/pull";
  mergeMethods = ["squash", "merge", "rebase"];
  checkRuns = [];
  workflowRuns = [];
  statuses = [];
  /** Each maps a branch to its required checks, as `{ context, app }`. */
  protections = new Map();
  rulesets = new Map();
  /** Further rulesets, as `{ id, branches, rules }`. `branches` is a regular expression. */
  patternRulesets = [];
  /** Maps a branch to what requires its merge queue: "ruleset" or "protection". */
  queues = new Map();

  /** Issues and pull requests share one run of numbers. */
  nextNumber = () => this.items.length + 1;
  item = (number) => this.items[number - 1];

  webUrlOf = ({ branch, number }) => `${this.serverUrl}/${this.fullName}/${branch ? "pull" : "issues"}/${number}`;
  queueMethod = () => this.mergeMethods[0];

  addReview(pull, { comments = [], ...fields }) {
    const inline = comments.map((comment) => ({ id: nextId(), ...comment }));
    const review = { id: nextId(), sha: pull.head, body: "Reviewed.", createdAt: now(), comments: inline, ...fields };
    const reviewers = pull.reviewers.filter((login) => login !== review.author);
    this.change(pull, { reviews: [...pull.reviews, review], reviewers });
    return review;
  }

  /** Like GitHub's `filter=latest`, this keeps the newest of each name within a suite, and no further. */
  latestCheckRuns(sha) {
    const runs = this.checkRuns.filter((run) => run.sha === sha);
    return [...new Map(runs.map((run) => [`${run.suite} ${run.name}`, run])).values()].reverse();
  }

  latestStatuses(sha) {
    const statuses = this.statuses.filter((status) => status.sha === sha);
    return [...new Map(statuses.map((status) => [status.context, status])).values()];
  }

  patternRules = (branch) =>
    this.patternRulesets
      .filter(({ branches }) => branches.test(branch))
      .flatMap(({ id, rules }) => rules.map((rule) => ({ ...rule, ruleset_id: id })));

  /** The first required check that stands in a merge's way. */
  unmetRequirement({ base, head }) {
    return [...(this.protections.get(base) ?? []), ...(this.rulesets.get(base) ?? [])].find(({ context, app }) => {
      const run = this.latestCheckRuns(head).find((each) => each.name === context && (!app || each.app.id === app));
      const status = this.latestStatuses(head).find((each) => each.context === context);
      const results = [run && run.conclusion, status?.state].filter((result) => result !== undefined);
      return results.length === 0 || results.some((result) => !["success", "neutral", "skipped"].includes(result));
    });
  }
}
