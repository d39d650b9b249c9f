import { rawGit } from "./git.js";
import { nextId } from "./repository.js";

/**
 * What a test does to a repository of either fake, as its people and its CI would. Real Gitea's driver has the same
 * methods, as far as the comment that says otherwise. `own` has those that differ by forge, `setCheck` and `review`
 * among them.
 */
export function driveFake(repo, own) {
  const addressOf = (item) => ({ number: item.number, url: repo.webUrlOf(item) });
  const reviewWith = (verdict) => (number) => own.review(number, { verdict });

  return {
    createIssue: async ({ title, body, author = "owner", labels = [], assignees = [] }) =>
      addressOf(repo.addItem({ title, body, author, labels, assignees })),
    comment: async (number, body, author = "owner") =>
      repo.addComment(repo.issue(number) ?? repo.pull(number), { author, body }),
    assign: async (number, assignees) => repo.change(repo.issue(number), { assignees }),
    /** A fake makes a label when it is first used, as its forge does. */
    createLabel: async () => {},
    labelIssue: async (number, labels) => repo.change(repo.issue(number), { labels }),
    blockIssue: async (number, blocker) => repo.issue(number).blockers.push(repo.issue(blocker)),
    closeIssue: async (number) => repo.change(repo.issue(number), { state: "closed" }),
    issueIsOpen: async (number) => repo.issue(number).state === "open",

    /** From a branch that has been pushed here. With `fork`, the author forks the repository first. */
    async createPull({ branch, base = "main", title = "Their change", body = "", author = "reviewer", fork = false }) {
      const fields = { branch, base, title, body, author, forkId: fork ? nextId() : undefined };
      return addressOf(await repo.inTurn(() => repo.addPull(fields)));
    },
    commentOnPull: async (number, body, author = "owner") => repo.addComment(repo.pull(number), { author, body }),
    requestReview: async (number, reviewers) => repo.change(repo.pull(number), { reviewers }),
    requestChanges: reviewWith("changes"),
    approve: reviewWith("approve"),
    commentInReview: reviewWith("comment"),
    closePull: async (number) => repo.change(repo.pull(number), { state: "closed" }),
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

    // Gitea's driver has none of the following.

    /** The records themselves, for what is too rare to have a method. */
    state: repo,
    /** "private", "internal" or "public". */
    setVisibility: async (visibility) => (repo.visibility = visibility),
    processQueue: () => repo.inTurn(() => repo.processQueue()),
    ejectFromQueue: async (number) => repo.dequeue(repo.pull(number)),

    /**
     * Gives each head that is pushed from now on a check named "ci", before the push returns. `decide(sha, branch)`
     * answers "passed", "failed" or "pending", or `{ state, name?, log? }`, or nothing for no check. It may be async.
     */
    autoCheck(decide) {
      repo.onPush = async ({ sha, branch }) => {
        const verdict = await decide(sha, branch);
        if (verdict) await own.setCheck(sha, verdict.name ?? "ci", verdict.state ?? verdict, verdict.log);
      };
    },

    ...own,
  };
}
