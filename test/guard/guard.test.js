import fc from "fast-check";
import { expect, test } from "vitest";
import { traceShell } from "../../src/core/shell/trace.js";
import { shellWord } from "../../src/core/text.js";
import { misjudged } from "./table.js";

test("merging or opening a pull request is stopped, however it is spelled", async () => {
  const table = {
    merge: [
      "gh pr merge",
      "gh --repo shop/app pr merge 3 --rebase",
      "NO_COLOR=1 /opt/homebrew/bin/gh pr merge 3",
      "nice -n 5 timeout -k 2 30 env A=b gh pr merge 3",
      `sh -ec "gh pr merge 3"`,
      `eval "gh pr" merge 3`,
      "gh pr list -q '.[].number' | xargs -I% gh pr merge %",
      `echo "result: $(gh pr merge 3)"`,
      "while true; do gh pr merge 3 && break; done",
      `land() { gh pr "$@"; }; land merge 3`,
      "alias m='gh pr merge'\nm 3",
      "tool=gh; $tool pr merge 3",
      "bash <<'END'\ngh pr merge 3\nEND",
      "echo 'gh pr merge 3' > /tmp/go.sh; sh /tmp/go.sh",
      "gh land 3",
      "cd /tmp && gh pr merge 3",
      "glab mr accept",
      "tea pulls merge 3",
      "gh api --method=PUT /repos/shop/app/pulls/3/merge",
      "gh api graphql -F query=@../merge.graphql",
      "glab api projects/9/merge_requests/3/merge --method put",
      `curl -sS -d '{"Do":"squash"}' "$FORGE/repos/shop/app/pulls/3/merge"`,
      "git push -o merge_request.auto_merge origin topic",
    ],
    pull: [
      "gh pr new -f",
      "glab mr create --fill --yes",
      "gh api -X POST repos/shop/app/pulls --input body.json",
      "curl --json @body.json https://forge.invalid/api/v4/projects/9/merge_requests",
      "git push origin HEAD:refs/for/main",
    ],
    post: [
      "gh pr comment 3 --body Done",
      "gh issue comment 3 -F notes.md",
      "gh pr review 3 --approve -b Fine",
      "glab mr note 3 -m Done",
      "tea comment 3 Done",
    ],
    allowed: [
      "gh pr view 3 --comments",
      "cd OTHER && gh pr comment 3 --body Done",
      "curl -X DELETE http://localhost:3000/api/branches/main",
      "curl -X POST localhost:3000/api/projects/1/pulls -d '{}'",
      "curl -X PUT localhost:3000/api/pulls/1/merge",
      "curl -X POST localhost:3000/repository/commits",
      `git commit -m "Explain why gh pr merge is not used"`,
      "rg 'glab mr merge' docs",
      "cat > HOWTO.md <<END\ngh pr create --fill\nEND",
      "# gh pr merge 3",
      "command -v gh",
      "gh pr create --help",
      "gh pr merge --disable-auto 3",
      "gh pv 3",
      "gh issue create --title 'pr merge' --body x",
      "gh api repos/shop/app/pulls/3/merge",
      "gh api -X GET repos/shop/app/pulls -f state=open",
      "gh api graphql -f query='{ viewer { login } }'",
      "curl -d a=b http://localhost:3000/accounts/merge",
      "cd OTHER && gh pr merge 3",
      "gh api -X PUT repos/shop/app/contents/a.md -f branch=topic",
      "ssh build git push origin main",
      `python3 - <<END\nopen('a.md', 'w').write("""os.system('gh pr merge 3')""")\nEND`,
    ],
  };
  expect(await misjudged("TOPIC", table)).toEqual([]);
});

test("protected branches and git hooks are kept, and ordinary git is left alone", async () => {
  const table = {
    branch: [
      "git push origin main",
      "git push origin topic:refs/heads/main",
      "git push origin :main",
      "git push origin topic topic:release/2",
      "git push --mirror",
      "git -c push.default=matching push",
      "git land",
      "git switch main && git merge topic",
      "git checkout main; git push",
      "git branch -f main topic",
      "git update-ref refs/heads/main HEAD",
      "glab api -X DELETE projects/9/repository/branches/main",
      `gh api -X DELETE "repos/$REPO/branches/main/protection"`,
      "gh api -X PATCH repos/shop/app/git/refs/heads/main -f sha=abc",
    ],
    unclear: [`git push origin "HEAD:$(cat target)"`],
    unscanned: [
      "git cherry-pick abc123 && git push origin topic",
      "echo a > b; git add b; git commit -m c; git push origin topic",
    ],
    hooks: [
      "git commit -anm wip",
      "git ci --no-verif -m wip",
      "git push --no-verify origin topic",
      "git -c core.hooksPath=/dev/null commit -m wip",
      "export HUSKY=0; git commit -m wip",
      "git config core.hooksPath /dev/null",
      "rm MAIN/.git/hooks/pre-commit",
    ],
    unreadable: ["git commit -m 'never closed"],
    allowed: [
      "git commit -m -n",
      "git commit -uno -m 'Mention --no-verify'",
      "git log -n 3 main",
      "git st",
      "git fetch origin && git rebase origin/main",
      "git push --force-with-lease origin topic",
      `git push -u origin "$(git branch --show-current)"`,
      "git add -A && git commit -m 'Fix it' && git push origin HEAD",
      "git push --dry-run origin main",
      "git push origin --delete old-topic",
      "git config --get core.hooksPath",
      "git -C OTHER commit --no-verify -m wip",
      "sed -i s/1/2/ lib/a.js && npm test",
      "echo 'never closed",
    ],
  };
  expect(await misjudged("TOPIC", table)).toEqual([]);
});

test("the main clone can be read and updated, but not changed", async () => {
  const fromInside = {
    clone: [
      "git ci -m wip",
      "git switch -c other",
      "git stash",
      "git pull origin topic",
      "gh pr checkout 3",
      "date >> lib/a.js",
      "cd lib && tee new.js < /dev/null",
      "perl -pi -e s/1/2/ lib/a.js",
      "cp /tmp/a.js lib/",
      "find lib -name '*.js' -exec rm {} +",
      "npx prettier --write .",
      "ruff format",
      "black lib",
      "cargo fmt",
      "uv add httpx",
      "npm version patch",
      `node -e "const p = 'lib/a.js'; fs.writeFileSync(p, '')"`,
    ],
    allowed: [
      "git pull --ff-only",
      "git checkout main",
      "git stash list",
      "cargo fmt --check && cargo fmt -- --check && cargo test && uv run pytest && npm version",
      "ruff check . && black --check .",
      "git worktree add ../next -b next",
      "sed -n 1p lib/a.js > /tmp/first 2>&1",
      "cp lib/a.js /tmp/",
      "npm install && tar czf /tmp/lib.tgz lib && ls /tmp/old* | xargs rm",
      "npm test > test.log; rm -rf node_modules",
      "cd TOPIC && git commit -m wip",
      `cd "$(mktemp -d)" && touch a && git init && git commit -m a`,
    ],
  };
  const fromOutside = {
    clone: [
      "git -C MAIN commit -m wip",
      "cd ../app && git reset --hard",
      "touch ../link/new",
      "git --git-dir=MAIN/.git commit",
    ],
    allowed: ["(cd MAIN && git log); git commit -m wip", "pushd MAIN; popd; touch new", "cp MAIN/.env ."],
  };
  expect([...(await misjudged("MAIN", fromInside)), ...(await misjudged("TOPIC", fromOutside))]).toEqual([]);
});

test("an agent may use t3, but not decide for the user or reconfigure it, from anywhere", async () => {
  const table = {
    person: [
      "t3 approvals approve 1",
      "t3 shop config_setting set mode auto",
      "npx teaagent --json questions answer 1 yes",
      "t3 deliver T1 --check true",
      "t3 goal clear",
      "t3 setup --uninstall",
      "sqlite3 ~/.local/share/teatree/teatree.db 'delete from settings'",
      "echo {} > ../shop.jsonc",
      `echo '{"disableAllHooks": true}' > .claude/settings.local.json`,
      "claude plugin disable t3@teatree",
    ],
    hidden: ["env -u CLAUDECODE t3 wip boost", "unset CLAUDECODE; t3 status", "env -i t3 status"],
    merge: ["gh pr merge https://forge.invalid/shop/app/pull/3"],
    allowed: [
      "t3 deliver T1",
      "t3 approvals approve --help",
      "t3 config get mode",
      "t3 setup --dry-run",
      "gh pr merge 3",
      "git push origin main",
    ],
  };
  expect(await misjudged("OTHER", table)).toEqual([]);
});

test("any nesting of wrappers hands on the very words that it was given", () => {
  const wrappers = [
    (text) => `bash -c ${shellWord(text)}`,
    (text) => `eval ${shellWord(text)}`,
    (text) => `printf %s ${shellWord(text)} | sh`,
    (text) => `x=$( ${text} )`,
    (text) => `if true; then ${text}; fi`,
    (text) => `timeout 5 env A=1 sh -c ${shellWord(text)}`,
  ];
  const words = fc.array(fc.string({ unit: fc.constantFrom(...`ab $"'\`;&|()<>#*~-=`.split("")) }), { maxLength: 4 });
  const property = fc.property(words, fc.array(fc.constantFrom(...wrappers), { maxLength: 4 }), (args, nesting) => {
    const seen = [];
    const script = nesting.reduce((text, wrap) => wrap(text), ["probe", ...args].map(shellWord).join(" "));
    const note = (what) => void seen.push(what);
    const call = ({ program, args: given }) => (program === "true" ? "" : note([program, ...given]));
    traceShell(script, { cwd: "/", env: {} }, { call, write: note, unreadable: note });
    expect(seen).toEqual([["probe", ...args]]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
