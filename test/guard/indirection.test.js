// Commands that say what they do only by way of something else. The verdicts are model-labelled, and nothing is run.
import { expect, test } from "vitest";
import { UNKNOWN } from "../../src/core/shell/expand.js";
import { traceShell } from "../../src/core/shell/trace.js";
import { misjudged } from "./table.js";

/** The programs that a script would start, each as `FOLDER$ WORDS`, with … for what cannot be known. */
function callsOf(script, env = { HOME: "/home", EMPTY: "", NAME: "topic" }) {
  const seen = [];
  const note = (text) => void seen.push(text.replaceAll(UNKNOWN, "…"));
  const call = ({ program, args, cwd }) => note(`${cwd}$ ${[program, ...args].join(" ")}`);
  traceShell(script, { cwd: "/app", env }, { call, write: (path) => note(`> ${path}`), unreadable: () => note("?") });
  return seen.join("; ");
}

test.each([
  ["rm lib/{a,b}.js", "/app$ rm lib/a.js lib/b.js"],
  ["rm part{1..3}", "/app$ rm part{1..3}"],
  ["rm '{a,b}'", "/app$ rm {a,b}"],
  ["rm ${NAME:-other} ${EMPTY:-other}", "/app$ rm topic other"],
  ["f() { rm $2 $1 $3; }; f a b", "/app$ rm b a"],
  ["set -- a b c d; shift; rm $1; shift 2; rm $@", "/app$ rm b; /app$ rm d"],
  ["a=x; a+=y; rm $a", "/app$ rm xy"],
  ["a=(x); a+=(y z); rm ${a[@]}", "/app$ rm x y z"],
  ["fresh+=x; rm $fresh", "/app$ rm x"],
  ["set -- a; set -eu; rm $1", "/app$ rm a"],
  ["alias -p; alias del=rm\ndel a", "/app$ rm a"],
  ["rm $(printf '%s-%s ' a b c)", "/app$ rm a-b c-"],
  ["cd lib; rm $PWD $OLDPWD", "/app/lib$ rm /app/lib /app"],
  ["cd lib; cd /tmp; cd -; ls; cd -; ls", "/app/lib$ ls; /tmp$ ls"],
  ["cd -; ls", "…$ ls"],
  ["popd; ls", "…$ ls"],
  ["pushd /tmp; cd deep; popd; ls", "/app$ ls"],
  ["pushd /tmp; popd; cd -; ls", "/tmp$ ls"],
  ["cd; ls", "/home$ ls"],
  ["trap 'rm a' EXIT; trap", "/app$ rm a"],
  ["bash -n -c 'rm a'; bash -c", ""],
  ["env -S 'rm -f' a", "/app$ rm -f a"],
  ["flock /tmp/lock -c 'cd lib; rm a'", "/app/lib$ rm a"],
  ["watch -n 5 'ls; rm a'", "/app$ ls; /app$ rm a"],
  ["npm", "/app$ npm"],
  ["command -v; which; source", "/app$ source"],
  ["echo a | xargs -i mv {} {}.old", "/app$ mv a a.old"],
  ["find lib -exec rm {}", "/app$ rm lib/…"],
])("%j runs %j", (script, calls) => {
  expect(callsOf(script)).toBe(calls);
});

test("with no HOME, a path under ~ is not guessed at", () => {
  expect(callsOf("rm ~/a", {})).toBe("/app$ rm …/a");
});

test("aliases, substitutions and other programs are followed, from a worktree", async () => {
  const table = {
    merge: [
      "gh alias set m 'pr merge --squash' && gh m 3",
      "gh alias set p 'pr merge' && gh p 3",
      "glab alias set m 'mr merge'; glab m 3",
      `gh alias set go '!gh pr "$1" 3'; gh go merge`,
      "gh alias set --shell go 'gh pr merge $1'; gh go 3",
      `python3 -c "subprocess.run(['gh', 'pr', 'merge', '3'])"`,
      `python3 -uc "import os; os.system('gh pr merge 3')"`,
      "t3 run gh pr merge 3",
    ],
    post: ["glab mr note 3 -m list"],
    branch: [
      "git push origin {topic,main}",
      "git config alias.up 'push origin HEAD:main' && git up",
      "git config set alias.up 'push origin HEAD:main' && git up",
      "git fetch . topic:main",
      "git branch -C topic main",
      "git worktree add -B release/1 ../release",
      "git fetch origin +topic:release/1",
      "git checkout main && git commit --allow-empty -m wip",
    ],
    unclear: ["git push origin 'refs/heads/fix/*:refs/heads/fix/*'"],
    unscanned: ["git cherry-pick abc123 && git tag v1 && git push --tags"],
    hooks: [
      "pre-commit uninstall",
      "npx lefthook uninstall",
      "git config unset core.hooksPath",
      "git config set core.hooksPath /dev/null",
    ],
    clone: [
      `cd MAIN/lib && touch "$(git rev-parse --show-toplevel)/new"`,
      "cd MAIN; cd /tmp; cd -; touch new",
      "cp -t MAIN/lib a.js b.js",
      "dd if=/dev/zero of=MAIN/lib/a.js count=1",
      "patch -d MAIN -p1 < fix.diff",
      "patch --directory=MAIN -p1 < fix.diff",
      "sort --output MAIN/lib/a.js a.js",
      "unzip /tmp/lib.zip -d MAIN",
      "uv add --project MAIN httpx",
    ],
    person: ["node /opt/teatree/bin/t3 approvals approve 1"],
    allowed: [
      "gh alias set pr 'pr view'; gh pr 3",
      "gh alias set",
      "glab mr note list 3",
      "glab ci status",
      "gh pr checkout 3",
      "git push --help origin main",
      "git frobnicate",
      "git tag && git worktree list && git reset",
      "git subtree pull --prefix lib origin main",
      "git fetch origin topic && git fetch . topic:copy && git branch -C main copy",
      "cd OTHER && pre-commit uninstall",
      `touch "$(git rev-parse --show-toplevel)/new"`,
      "pushd MAIN; cd lib; popd; touch new",
      "rm MAIN/.git/index.lock",
      `python3 -c "subprocess.run(['ls', 'gh'])"`,
      "python3 -c",
      "python3 tool.py <<< \"os.system('gh pr merge 3')\"",
    ],
  };
  expect(await misjudged("TOPIC", table)).toEqual([]);
});

test("a protected branch does not move by way of HEAD", async () => {
  const table = {
    branch: [
      "git switch release/1 && git reset --hard HEAD~1",
      "git switch release/1 && git update-ref HEAD topic",
      "git symbolic-ref HEAD refs/heads/main && git commit -m Mend",
      "git symbolic-ref refs/heads/main refs/heads/topic",
    ],
    allowed: ["git reset --hard HEAD~1", "git switch release/1 && git reset --hard origin/release/1 && git reset"],
  };
  expect(await misjudged("TOPIC", table)).toEqual([]);
});

test("a program that can write is stopped in the main clone only when it would", async () => {
  const table = {
    clone: [
      "awk -i inplace '{ print $1 }' lib/a.js",
      "awk -i inplace -f edit.awk lib/a.js",
      "gawk -i inplace '{ print $1 }' lib/a.js",
      "wget https://example.invalid/a.js",
      "cd /tmp && wget -P MAIN/lib https://example.invalid/a.js",
      "git symbolic-ref HEAD refs/heads/other",
      "ln -s /tmp/shared",
      "patch -p1 < /tmp/fix.diff",
      "patch lib/a.js /tmp/fix.diff",
      "rsync -rt /tmp/lib/ lib/",
      "tar xzf /tmp/lib.tgz",
      "unzip /tmp/lib.zip",
      "rm lib/{a,b}.js",
      "pushd /tmp; cd deep; popd; touch new",
    ],
    allowed: [
      "awk '{ print $1 }' lib/a.js",
      "awk -i inplace '{ print $1 }' /tmp/a.js",
      "wget -qO- https://example.invalid && wget -P /tmp https://example.invalid && wget --spider https://example.invalid",
      "git symbolic-ref --short HEAD && git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main",
      "dd if=lib/a.js of=/tmp/a.js",
      "patch --dry-run -p1 < /tmp/fix.diff",
      "patch -o /tmp/a.js lib/a.js /tmp/fix.diff",
      "tar -tf /tmp/lib.tar && tar -czf /tmp/examples.tgz examples && tar -xOf /tmp/lib.tar && tar",
      "unzip -l /tmp/lib.zip && unzip -v /tmp/lib.zip",
      "cp --help; rsync --version; patch --version; cargo add --help",
      "rsync -an /tmp/lib/ lib/ && rsync -rt lib/ /tmp/lib/ --exclude old",
      "ruff check --fix --diff",
      "sqlite3 :memory: 'select 1'",
      "unzip /tmp/lib.zip -d /tmp/lib",
      "cargo -V && uv -V && uv sync",
      `python3 -c "open(sys.argv[1]).read(); open(target, 'w')"`,
    ],
  };
  expect(await misjudged("MAIN", table)).toEqual([]);
});
