import { describe, expect, test } from "vitest";
import { eventually, openProject, problemOf } from "../../support/forge-contract.js";

const numbersOf = async (listing) => (await listing).map(({ number }) => number);

/** Catches a time in seconds, or one that was not parsed. */
const aTime = expect.toSatisfy((time) => time > Date.UTC(2020, 0) && time < Date.UTC(2200, 0));

/** What a `HostedForge` does with accounts, lists, drafts, comments, labels and reviews. */
export function collaborationContract(connect) {
  describe("a repository", () => {
    test.each([
      [true, "private"],
      [false, "public"],
    ])("that is created with private: %s is %s", async (isPrivate, visibility) => {
      const { server, forge, forgeWith } = await openProject(connect, { private: isPrivate });
      expect(await forge.visibility()).toBe(visibility);
      expect(await forge.whoami()).toBe("owner");
      expect(await forgeWith({ token: server.tokens.reviewer }).whoami()).toBe("reviewer");
    });

    test("has a branch protected unless it says otherwise", async () => {
      const { server, forgeWith, remote, push } = await openProject(connect);
      const forge = forgeWith({ token: server.tokens.reviewer });
      await push("release/1");
      await push("fix/sum");
      await remote.protectBranch("release/1");
      await eventually(() => forge.isProtected("fix/sum")).toBe(false);
      expect([await forge.isProtected("release/1"), await forge.isProtected("missing")]).toEqual([true, true]);
    });
  });

  describe("issues", () => {
    test("are listed while open, by assignee and label, without pull requests", async () => {
      const { forge, remote, openPull } = await openProject(connect);
      const fields = { title: "Sums", body: "Wrong", labels: ["bug", "a & b"], assignees: ["reviewer"] };
      const first = await remote.createIssue(fields);
      await openPull();
      const second = await remote.createIssue({ title: "Docs", labels: ["bug"] });
      await remote.closeIssue((await remote.createIssue(fields)).number);

      expect(await numbersOf(forge.listIssues())).toEqual([second.number, first.number]);
      const labels = expect.arrayContaining(fields.labels);
      expect(await forge.listIssues({ assignee: "Reviewer", label: "bug" })).toEqual([
        { ...first, ...fields, labels, author: "owner", open: true, updatedAt: aTime },
      ]);
      expect(await numbersOf(forge.listIssues({ label: "a & b" }))).toEqual([first.number]);
      expect(await forge.listIssues({ label: "unheard of" })).toEqual([]);
      expect(await forge.listIssues({ assignee: "owner" })).toEqual([]);

      await remote.assign(second.number, ["owner"]);
      await remote.labelIssue(second.number, ["docs"]);
      expect(await numbersOf(forge.listIssues({ assignee: "owner", label: "docs" }))).toEqual([second.number]);
    });

    test("are created with their text intact, and are found by time once closed", async () => {
      const { forge, remote } = await openProject(connect);
      const text = { title: "Sums & <b>more</b>", body: "Wrong.\n\n/close\n\nStill wrong." };
      const created = await forge.createIssue(text);
      expect(created).toMatchObject({ ...text, author: "owner", open: true, updatedAt: aTime });
      expect(await forge.readIssue(created.number)).toMatchObject({ ...text, url: created.url, open: true });

      await forge.closeIssue(created.number);
      expect(await remote.issueIsOpen(created.number)).toBe(false);
      expect(await numbersOf(forge.listIssues({ changedSince: created.updatedAt - 60_000 }))).toEqual([created.number]);
      expect(await forge.listIssues({ changedSince: created.updatedAt + 3600_000 })).toEqual([]);
    });

    test("are listed from every page", async () => {
      const { forge, remote } = await openProject(connect);
      for (let n = 1; n <= 101; n++) await remote.createIssue({ title: `No. ${n}` });
      expect(await numbersOf(forge.listIssues())).toEqual(Array.from({ length: 101 }, (_, n) => 101 - n));
    });

    test("are blocked by what they depend on, until it closes", async () => {
      const { forge, remote } = await openProject(connect);
      const [blocked, blocker] = [await remote.createIssue({ title: "B" }), await remote.createIssue({ title: "A" })];
      await remote.blockIssue(blocked.number, blocker.number);
      expect(await forge.blockedBy(blocked.number)).toEqual([{ ...blocker, title: "A" }]);
      expect(await forge.blockedBy(blocker.number)).toEqual([]);
      await remote.closeIssue(blocker.number);
      expect(await forge.blockedBy(blocked.number)).toEqual([]);
    });
  });

  describe("pull requests", () => {
    test("are listed while open, by author and by requested reviewer", async () => {
      const { forge, remote, openPull, push } = await openProject(connect);
      const { number, url, head } = await openPull();
      await remote.closePull((await openPull({ branch: "closed" })).number);
      await push("theirs");
      const theirs = await remote.createPull({ branch: "theirs", author: "reviewer" });
      await remote.requestReview(theirs.number, ["owner"]);

      expect(await numbersOf(forge.listPulls())).toEqual([theirs.number, number]);
      expect(await numbersOf(forge.listPulls({ reviewRequested: "owner" }))).toEqual([theirs.number]);
      const ours = { number, url, head, title: "Fix the sum", author: "owner", branch: "fix/sum", base: "main" };
      expect(await forge.listPulls({ author: "OWNER" })).toEqual([
        { ...ours, draft: false, fromFork: false, updatedAt: aTime },
      ]);
      expect(await forge.readPull(number)).toMatchObject({ ...ours, body: "It was off by one.", queued: false });
    });

    test("from a fork are not ours, yet can be fetched", async () => {
      const { forge, remote, push, git } = await openProject(connect, { private: false });
      const head = await push("fix/sum");
      const { number } = await remote.createPull({ branch: "fix/sum", author: "stranger", fork: true });
      await push("fix/sum");
      expect(await forge.findPull("fix/sum")).toBeUndefined();
      expect(await forge.listPulls()).toMatchObject([{ number, fromFork: true }]);

      const pull = await forge.readPull(number);
      expect(pull).toMatchObject({ author: "stranger", fromFork: true, head });
      await git("fetch", remote.pushUrl, pull.headRef);
      expect(await git("rev-parse", "FETCH_HEAD")).toBe(head);
    });

    test("stay drafts through an edit, until they are marked ready", async () => {
      const { forge, push, merge } = await openProject(connect);
      await push("fix/sum");
      await forge.createPull({ branch: "fix/sum", base: "main", title: "Fix", body: "", draft: true });
      const pull = await forge.findPull("fix/sum");
      expect(pull).toMatchObject({ draft: true, title: "Fix" });
      await forge.editPull(pull.number, { title: "Fix sums", body: "" });
      expect(await forge.readPull(pull.number)).toMatchObject({ draft: true, title: "Fix sums" });

      await forge.markReady(pull.number);
      await forge.markReady(pull.number);
      expect(await forge.readPull(pull.number)).toMatchObject({ draft: false, title: "Fix sums" });
      expect(await merge(pull)).toEqual({ kind: "merged" });
    });

    test.each(["WIP: Fix", "Draft: Fix"])("are no drafts for being called %j", async (title) => {
      const { openPull } = await openProject(connect);
      expect((await openPull({ title })).draft).toBe(false);
    });
  });

  describe.each(["issue", "pull"])("a target of the kind %s", (kind) => {
    async function openTarget(author) {
      const project = await openProject(connect, { private: false });
      await project.push("theirs");
      const fork = author === "stranger";
      const targets = {
        issue: await project.remote.createIssue({ title: "Sums", author }),
        pull: await project.remote.createPull({ branch: "theirs", author, fork }),
      };
      const [target, other] = [kind, kind === "pull" ? "issue" : "pull"].map((each) => ({
        kind: each,
        number: targets[each].number,
      }));
      return { ...project, target, other };
    }

    test("takes a comment, which reads back as it was written", async () => {
      const { forge, remote, target, other } = await openTarget("owner");
      await remote[kind === "pull" ? "commentOnPull" : "comment"](target.number, "First", "stranger");
      const body = "/close\n<b>Two</b> ✓\n\\/merge";
      const posted = await forge.postComment(target, body);
      expect(posted).toEqual({ id: expect.any(Number), author: "owner", body, createdAt: aTime, isBot: false });
      expect(await forge.listComments(target)).toEqual([expect.objectContaining({ author: "stranger" }), posted]);
      expect(await forge.listComments(other)).toEqual([]);
      expect((await forge.postComment(target, `${"Long ".repeat(20_000)}end`)).body).toMatch(/^Long [^]*end$/);
    });

    test("gains and loses labels", async () => {
      const { forge, remote, target } = await openTarget("owner");
      const labels = ["needs/review?", "t3: ready"];
      for (const name of labels) await remote.createLabel(name);
      await forge.addLabels(target, labels);
      await forge.addLabels(target, labels);
      await forge.removeLabel(target, labels[0]);
      await forge.removeLabel(target, labels[0]);
      const labelled = kind === "issue" ? [{ labels: [labels[1]] }] : [];
      expect(await forge.listIssues({ label: labels[1] })).toMatchObject(labelled);
    });

    test("fails to change labels for an account that may not", async () => {
      const { server, forge, forgeWith, remote, target } = await openTarget("stranger");
      const theirs = forgeWith({ token: server.tokens.stranger });
      await remote.createLabel("bug");
      const code = server.kind === "gitea" ? "forge_token_rejected" : "label_not_changed";
      expect((await problemOf(theirs.addLabels(target, ["bug"]))).code).toBe(code);
      await forge.addLabels(target, ["bug"]);
      expect((await problemOf(theirs.removeLabel(target, "bug"))).code).toBe(code);
    });
  });

  describe("reviews", () => {
    test("are listed with their inline comments, and apart from the conversation", async () => {
      const { forge, remote, openPull } = await openProject(connect);
      const { number } = await openPull({ files: { "sum.js": "a\n+\nb\n" } });
      await remote.requestReview(number, ["reviewer"]);
      expect(await forge.listReviews(number)).toEqual([]);

      const comments = [{ path: "sum.js", line: 2, body: "Why plus?" }];
      await remote.review(number, { verdict: "changes", comments });
      const reviews = await forge.listReviews(number);
      expect(reviews.flatMap((review) => review.comments)).toEqual(comments);
      expect(reviews.at(-1)).toMatchObject({ author: "reviewer", verdict: "changes", dismissed: false });
      expect(JSON.stringify(await forge.listComments({ kind: "pull", number }))).not.toContain("Why plus?");
    });

    test("are posted with each verdict", async () => {
      const { server, forge, forgeWith, openPull } = await openProject(connect);
      const { number, head: sha } = await openPull();
      const reviewer = forgeWith({ token: server.tokens.reviewer });
      const standing = { comment: [], changes: ["reviewer"], approve: [] };
      for (const [index, verdict] of ["comment", "changes", "approve"].entries()) {
        const body = `/merge\nMy verdict is: ${verdict}`;
        const id = await reviewer.postReview(number, { sha, verdict, body });
        expect((await forge.listReviews(number)).slice(index)).toEqual([
          {
            id,
            author: "reviewer",
            verdict,
            body,
            comments: [],
            createdAt: aTime,
            dismissed: false,
          },
        ]);
        expect(await forge.changesRequestedBy(number)).toEqual(standing[verdict]);
      }
      expect(await forge.listComments({ kind: "pull", number })).toEqual([]);
    });

    test("are not posted for an old commit, or as one's own approval", async () => {
      const { server, forge, forgeWith, openPull, push } = await openProject(connect);
      const { number, head } = await openPull();
      const sha = await push("fix/sum");
      const reviewer = forgeWith({ token: server.tokens.reviewer });
      const approval = { verdict: "approve", body: "Fine." };
      expect((await problemOf(reviewer.postReview(number, { ...approval, sha: head }))).code).toBe("head_moved");
      expect((await problemOf(forge.postReview(number, { ...approval, sha }))).code).toBe("forge_error");
      expect(await forge.listReviews(number)).toEqual([]);
    });
  });
}
