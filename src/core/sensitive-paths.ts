/** Files that run with the project's secrets, decide what counts as passing, or instruct later agents. */
const sensitive = [
  /^\.(github|gitea|forgejo)\/(workflows|actions|instructions)\//,
  /^\.(ci|circleci|buildkite|woodpecker|gitlab)\//,
  /^(\.(gitlab-ci|travis|drone|woodpecker)|azure-pipelines|bitbucket-pipelines)\.ya?ml$/,
  /(^|\/)(jenkinsfile|codeowners|\.gitmodules|\.lfsconfig|\.npmrc|\.worktreeinclude)$/,
  /(^|\/)\.(husky|githooks|claude|codex|cursor|agents|teaagent|t3x)(\/|$)/,
  /(^|\/)(\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.\w+|\.lintstagedrc.*|lint-staged\.config\.\w+)$/,
  /(^|\/)((agents|claude|gemini)(\.\w+)?\.md|copilot-instructions\.md|\.cursorrules|\.mcp\.json)$/,
  /^((gnu)?makefile|justfile|tox\.ini|noxfile\.py|pytest\.ini)$/,
];

/** The first word after any variables and any shell with its flags. */
const startedProgram = /^\s*(?:\w+=\S* +)*(?:(?:ba|z)?sh +(?:-\w+ +)*)?(?:\.\/)?(\S+)/;

/** `hooksDirectory` is the repository's `core.hooksPath`, when that lies inside it. */
export function isSensitive(path: string, checks: readonly string[], hooksDirectory?: string): boolean {
  // The usual macOS file system ignores case.
  if (sensitive.some((pattern) => pattern.test(path.toLowerCase()))) return true;
  if (hooksDirectory && path.startsWith(`${hooksDirectory}/`)) return true;
  // A script that a check starts defines that check. A test file given to a test runner does not.
  const commands = checks.flatMap((check) => check.split(/[;&|\n]/));
  return commands.some((command) => startedProgram.exec(command)?.[1] === path);
}

/** The parts of a manifest that say how the project is checked. Undefined for any other file. */
export function checkDefinitionsIn(path: string): ((text: string) => string) | undefined {
  if (/(^|\/)package\.json$/.test(path)) return npmScripts;
  if (/(^|\/)(pyproject\.toml|setup\.cfg)$/.test(path)) return pytestSections;
  return undefined;
}

function npmScripts(text: string): string {
  try {
    const manifest: Record<string, unknown> = JSON.parse(text || "{}");
    return JSON.stringify(["scripts", "lint-staged", "simple-git-hooks"].map((key) => manifest[key]));
  } catch {
    return text;
  }
}

const pytestSections = (text: string): string =>
  text
    .split(/^(?=\[)/m)
    .filter((section) => /^\[tool[.:]pytest/.test(section))
    .map((section) => section.trim())
    .join("\n");
