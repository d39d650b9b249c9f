import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inspectShell } from "../../src/core/shell/inspect.js";
import { writeFiles } from "../support/scratch.js";
import { createPlace } from "./setup.js";

const lines = (text) => text.trim().split(/\n\s*/);

test.each(
  lines(String.raw`
    git branch -D x
    git branch x
    git tag v1
    git log --output=f
    git log --outp=f
    git log --author --output=f
    git -c core.pager=sh log
    git diff --ext-diff
    git grep -Osh x
    git blame --contents /etc/passwd f
    git stash
    find . -fls f
    find . -delete
    find . -name x -exec rm {} +
    find -L .
    grep -Rn x .
    grep -f patterns f
    rg --pre sh x
    sort -ro f f
    uniq a b
    sed -i s/a/b/ f
    sed -n 'w f' f
    tail -5f f
    cat f > g
    cat f >& g
    cat <(rm f)
    cat "$(rm f)"
    cat $HOME/x
    cat ~/x
    cat {a,../b}
    cat <<EOF
    ls; rm f
    ls | sh
    ls &
    (rm f)
    PAGER=sh git log
    ./ls
    cd .. && ls
    constructor
    cat 'f`),
)("%s is refused", (command) => {
  expect(inspectShell(command, () => [])).toEqual({ safe: false, reason: expect.any(String) });
});

const files = { f: "x one\ny two\n", "src/a.js": "/api/ $HOME\n", "src/b c.js": "b\n" };

test.each([
  ["git blame f", "x one"],
  ["grep x f | head", "x one"],
  ["git --no-pager log --oneline -n 1 -- f && git branch", "* main"],
  ["git -C src show HEAD:f", "y two"],
  ["grep -rn -A1 '/api/ $HOME' src 2>/dev/null", "src/a.js:1:"],
  ["rg two", "f:y two"],
  ["wc -l src/*.js | tail -1", "2 total"],
  ["ls -d s[q-s]?/", "src/"],
  [String.raw`find . -name "*.js" \( -type f \) | sort`, "./src/a.js\n./src/b c.js"],
  ["sed -n 2,3p < f; echo 'a; b' # done", "y two\na; b"],
])("%s works", async (command, output) => {
  const { describe, use } = createPlace(files);
  expect(await describe("run_shell_inspect", { command })).toMatchObject({
    effect: "inspect",
    outside: false,
    preview: command,
  });
  expect(await use("run_shell_inspect", { command })).toContain(output);
});

test.each([
  "cat out",
  "cat o*",
  "cat < out",
  "cat ../*.txt",
  "cat up/../secret.txt",
  "grep -e x out",
  "git diff f ../secret.txt",
  "git -C .. log",
  "find up/",
  "head -n 1 -- out",
])("%s is described as reaching outside", async (command) => {
  const { describe, root } = createPlace(files);
  symlinkSync("../secret.txt", join(root, "out"));
  symlinkSync("../home", join(root, "up"));
  expect((await describe("run_shell_inspect", { command })).outside).toBe(true);
});

test("a walk of a root that holds a hidden folder reaches outside", async () => {
  const { describe } = createPlace({ ...files, "private/key": "secret" });
  expect((await describe("run_shell_inspect", { command: "grep -r secret" })).outside).toBe(true);
  expect((await describe("run_shell_inspect", { command: "cat f" })).outside).toBe(false);
});

test("a file named like a flag is judged as the flag", async () => {
  const { use } = createPlace({ ...files, "--output=x": "" });
  await expect(use("run_shell_inspect", { command: "git log *" })).rejects.toThrow("git log --output is not known");
});

test("git does not obey a repository that is laid out as ordinary files", async () => {
  const { use, root } = createPlace(files);
  writeFiles(join(root, "fake"), { HEAD: "ref: refs/heads/main\n", "objects/x": "", "refs/x": "", config: "" });
  expect(await use("run_shell_inspect", { command: "git -C fake log" })).toContain("cannot use bare repository");
});
