import type { Forge, Pull } from "../../core/ports/forge.js";
import type { GitRepository } from "../../core/ports/git.js";
import type { LocalForgeRecords, LocalPull } from "../../core/ports/local-forge.js";
import { failed, hasCode, messageOf } from "../../core/problems.js";

/** The embedded forge. `repository` is the user's own, or the one that its remote's path names. */
export function createLocalForge(name: string, repository: GitRepository, records: LocalForgeRecords): Forge {
  const tip = (branch: string) => repository.resolve(`refs/heads/${branch}`);

  async function find(number: number) {
    const record = await records.find({ number });
    if (record) return record;
    throw failed("forge_not_found", `${name} has no local pull request ${number}.`, "t3 ticket list");
  }

  /** Git is the truth, so a merge counts even when it was made by hand, or t3 died before recording it. */
  async function inspect(record: LocalPull) {
    const [branchTip, baseTip] = await Promise.all([tip(record.branch), tip(record.base)]);
    const contains = async (sha: string | null | undefined) =>
      Boolean(sha && baseTip && (await repository.isAncestor(sha, baseTip)));
    const squashed = record.state === "merged" || (await contains(record.merge_commit));
    const head = (squashed ? record.merged_head : branchTip) ?? "";
    const isOpen = !squashed && record.state === "open" && branchTip && baseTip;
    const [mergedByHand, tree] = isOpen ? await Promise.all([contains(head), repository.mergeTree(baseTip, head)]) : [];
    const pull: Pull = {
      number: record.number,
      title: record.title,
      body: record.body,
      url: `local://${name}/pull/${record.number}`,
      state: squashed || mergedByHand ? "merged" : isOpen ? "open" : "closed",
      draft: false,
      branch: record.branch,
      head,
      base: record.base,
      mergeable: isOpen && !tree ? "conflict" : "yes",
    };
    return { pull, baseTip, tree };
  }

  return {
    async findPull(branch, base) {
      const record = await records.find({ branch, ...(base && { base }) });
      return record && (await inspect(record)).pull;
    },
    readPull: async (number) => (await inspect(await find(number))).pull,
    createPull: ({ title, body, branch, base }) => records.add({ title, body, branch, base }),
    editPull: (number, text) => records.update(number, text),
    closePull: (number) => records.update(number, { state: "closed" }),
    changesRequestedBy: async () => [],

    async readChecks({ head }) {
      const run = await records.checkRun(head);
      return run
        ? [{ name: "checks", state: run.passed ? "passed" : "failed", url: null, readLog: async () => run.log }]
        : [];
    },

    async merge(number, { sha, method = "squash", title, body }) {
      const { pull, baseTip, tree } = await inspect(await find(number));
      if (pull.state !== "open" || !baseTip) return { kind: "blocked", reason: `it is ${pull.state}` };
      if (pull.head !== sha) return { kind: "head_moved" };
      if (!tree) return { kind: "blocked", reason: "it conflicts with its base" };
      if (method === "rebase" && !(await repository.isAncestor(baseTip, sha))) {
        return { kind: "blocked", reason: "the base has moved, and the local forge rebases only by fast-forward" };
      }

      const parents = method === "merge" ? [baseTip, sha] : [baseTip];
      const commit = method === "rebase" ? sha : await repository.commitTree(tree, parents, `${title}\n\n${body}\n`);
      await records.update(number, { merged_head: sha, merge_commit: commit });
      try {
        await repository.advanceBranch(pull.base, baseTip, commit);
      } catch (error) {
        if (!hasCode(error, "git_failed")) throw error;
        return (await tip(pull.base)) === baseTip
          ? { kind: "blocked", reason: messageOf(error) }
          : { kind: "not_ready" };
      }
      await records.update(number, { state: "merged" });
      return { kind: "merged" };
    },
  };
}
