// A delivery on a disk that really fills up: a small tmpfs, which bubblewrap mounts for this test alone. It is left
// with a few more free pages each time, so that a later write is the one that fails.
import { execFile } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { installSandbox } from "../support/sandbox.js";
import { createScratch, projectRoot, writeFiles } from "../support/scratch.js";

const isFull = process.env.CRASH_SWEEP === "all";

const AGENT = `command:case $T3_PHASE in
  plan) echo '{"plan": "Correct it."}' ;;
  code) echo right >sum.txt || exit 1; echo '{"summary": "Corrected."}' ;;
  review) echo '{"verdict": "approve", "findings": []}' ;;
  retro) echo '{"lessons": []}' ;;
esac >"$T3_RESULT"`;

/** Prints each run's JSON, and then what the user's repository and the workspaces hold. */
const SCRIPT = `cp -R app disk/ && cd disk/app
head -c $(($(stat -f -c %a .) * 4096 - PAGES * 4096)) /dev/zero >../filler
"$T3" deliver ../../ticket.md --check true --json; printf '\\0'
rm ../filler
"$T3" deliver ../../ticket.md --check true --json; printf '\\0'
git fsck --no-dangling 2>&1; git status --porcelain --branch; git branch; git rev-list --count main; cat sum.txt
git worktree list | tail -n +2; find ../workspace -type f`;

async function deliverWith(pages, storeOn) {
  const scratch = createScratch();
  const disk = join(scratch.dir, "disk");
  mkdirSync(disk);
  scratch.createRepo("app", { "sum.txt": "wrong\n", "other.txt": "untouched\n" });
  writeFiles(scratch.dir, { "ticket.md": "# Fix the sum\n" });
  const env = {
    ...scratch.env,
    PAGES: String(pages),
    T3: join(projectRoot, "bin/t3"),
    T3_HOME: join(storeOn === "the same disk" ? disk : scratch.dir, "store"),
    T3_WORKSPACE_DIR: join(disk, "workspace"),
    T3_AGENT: AGENT,
    T3_SANDBOX: "off",
    T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false",
  };
  const mounts = ["--dev-bind", "/", "/", "--size", String(16 * 2 ** 20), "--tmpfs", disk];
  const { bwrap } = await installSandbox();
  const { stdout } = await promisify(execFile)(bwrap, [...mounts, "sh", "-c", SCRIPT], { cwd: scratch.dir, env });
  const [first, second, left] = stdout.split("\0");
  return { first: JSON.parse(first), second: JSON.parse(second), left };
}

test.for([
  ["another disk", 24, 1],
  ["the same disk", 600, 6],
])("a delivery survives a full disk, with the store on %s", { timeout: 0 }, async ([storeOn, mostPages, step]) => {
  const all = Array.from({ length: mostPages / step }, (_, index) => index * step);
  const failures = [];
  let struck = 0;
  for (const pages of isFull ? all : fc.sample(fc.constantFrom(...all), { seed: 1, numRuns: 6 })) {
    const { first, second, left } = await deliverWith(pages, storeOn);
    if (first.problems) struck++;
    const isHonest = first.problems ? first.problems[0].next.includes("space") : first.state === "delivered";
    if (!isHonest || second.state !== "delivered" || left !== "## main\n* main\n2\nright\n")
      failures.push({ pages, first: first.problems, second: second.problems ?? second.state, left });
  }
  if (isFull) console.log(`With the store on ${storeOn}, the disk filled in ${struck} of ${all.length} runs`);
  expect(failures).toEqual([]);
  expect(struck).toBeGreaterThan(0);
});
