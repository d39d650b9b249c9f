import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { createStage } from "../plugin/stage.js";
import { writeFiles } from "../support/scratch.js";

/** A few words of each denial's message. */
const signs = {
  merge: "past the merge gate",
  pull: "opens a pull request",
  post: "posts in the user's name",
  branch: "changes a protected branch",
  hooks: "git hooks",
  clone: "changes the main clone",
  person: "only a person may",
  hidden: "hides from t3",
  unclear: "not known until it runs",
  unscanned: "do not exist yet",
  unreadable: "does not parse",
};

function verdictOf({ code, denied, stderr }) {
  if (code !== 0) return stderr;
  if (denied === undefined) return "allowed";
  const next = /^next: .*/m.exec(denied)[0];
  return (
    (/\bt3 [a-z-]/.test(next) && Object.keys(signs).find((name) => denied.split("\n")[0].includes(signs[name]))) ||
    denied
  );
}

/**
 * Puts each command of `{ verdict: [command, …] }` to the hook, and gives those that got another verdict. It starts
 * in `where`: the worktree on `topic`, the main clone, or a repository that no overlay manages. In a command, MAIN,
 * TOPIC and OTHER stand for those three. Nothing is run.
 */
export async function misjudged(where, table) {
  const files = { "lib/a.js": "1\n", ".gitignore": "node_modules/\n*.log\n.env\n" };
  const stage = await createStage({ files });
  const places = { MAIN: stage.repo.path, TOPIC: stage.topic, OTHER: stage.createRepo("other") };
  stage.git(places.MAIN, "remote", "add", "forge", "https://forge.invalid/shop/app.git");
  stage.git(places.MAIN, "config", "alias.ci", "commit");
  stage.git(places.MAIN, "config", "alias.land", "!git push origin HEAD:main");
  stage.git(places.MAIN, "config", "alias.st", "status --short");
  symlinkSync(places.MAIN, join(stage.dir, "link"));
  writeFiles(stage.home, { ".config/gh/config.yml": "aliases:\n    land: pr merge --squash\n    pv: pr view\n" });
  writeFiles(stage.dir, { "merge.graphql": "mutation { mergePullRequest(input: {}) { clientMutationId } }" });
  await stage.json(["config", "set", "protected_branches", '["main", "release/*"]']);

  const { bash } = stage.engaged("one", { cwd: places[where] });
  const wrong = [];
  for (const [wanted, commands] of Object.entries(table)) {
    for (const command of commands) {
      const got = verdictOf(await bash(command.replace(/\b(MAIN|TOPIC|OTHER)\b/g, (name) => places[name])));
      if (got !== wanted) wrong.push({ command, wanted, got });
    }
  }
  return wrong;
}
