import { existsSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import type { Exit } from "../../core/ports/processes.js";
import type { ToolResult } from "../../core/ports/tools.js";
import { clip, count, inert, tail } from "../../core/text.js";
import type { Workspace } from "../workspace.js";
import { ripgrepPath } from "./search.js";
import { defineTool, MOST_CHARACTERS, type Plan } from "./tool.js";

const DEFAULT_SECONDS = 120;
const MOST_MATCHES = 2000;

const input = z.strictObject({
  command: z.string().min(1),
  timeout_seconds: z.number().min(1).max(3600).default(DEFAULT_SECONDS),
});

/** Keeps git from writing its index, and from obeying a repository that an agent laid out as ordinary files. */
const passiveGit = {
  GIT_OPTIONAL_LOCKS: "0",
  GIT_CONFIG_PARAMETERS: "'core.fsmonitor=false' 'safe.bareRepository=explicit'",
};

function report({ code, log, timedOut }: Exit, seconds: number): ToolResult {
  const text = inert(log).trimEnd();
  const shown =
    text.length > MOST_CHARACTERS
      ? `${clip(text, MOST_CHARACTERS / 4)}\n[Output was left out. Narrow the command to see it.]\n${tail(text, MOST_CHARACTERS / 2)}`
      : text;
  const ending = timedOut ? `[Stopped after ${count(seconds, "second")}.]` : `[Exit code ${code}.]`;
  return { output: `${shown}\n${ending}`.replace(/^\n/, ""), failed: timedOut || code !== 0 };
}

function runner(workspace: Workspace, effect: "inspect" | "shell", script: string, seconds: number): Plan["run"] {
  return async ({ signal }) => {
    const { root, env } = workspace;
    const inspecting = () => ({
      ...env,
      ...passiveGit,
      PATH: `${env.PATH ?? "/usr/bin:/bin"}:${dirname(ripgrepPath())}`,
    });
    // Models write for bash. Without `--norc` it reads the user's profile when its input is a socket, as Node's pipes are.
    const [program, ...flags] = effect === "shell" && existsSync("/bin/bash") ? ["/bin/bash", "--norc"] : ["/bin/sh"];
    // Given a pipe, a program such as ripgrep would read that instead of the files.
    const args = [...flags, "-c", `exec </dev/null; ${script}`];
    const launch = { program, args, cwd: root, timeoutMs: seconds * 1000, signal };
    return report(
      await workspace.execute({ ...launch, env: effect === "inspect" ? inspecting() : env }, effect),
      seconds,
    );
  };
}

async function planInspection(
  { command, timeout_seconds }: z.output<typeof input>,
  workspace: Workspace,
): Promise<Plan> {
  const [{ inspectShell }, { default: picomatch }] = await Promise.all([
    import("../../core/shell/inspect.js"),
    import("picomatch"),
  ]);

  /** The paths that `start` becomes with one more segment of a pattern. A folder outside is never listed. */
  function extend(start: string, segment: string): string[] {
    const folder = workspace.locate(start || ".");
    if (folder.outside || !/[*?[]/.test(segment)) return [`${start}${segment}/`];
    const names = existsSync(`${folder.real}/.`) ? readdirSync(folder.real) : [];
    const matches = picomatch(segment, { noext: true, nobrace: true, nonegate: true, posix: true });
    return names
      .filter((name) => matches(name))
      .sort()
      .map((name) => `${start}${name}/`);
  }

  function expand(pattern: string): string[] {
    const [first, segments] = pattern.startsWith("/") ? ["/", pattern.slice(1)] : ["", pattern];
    let paths = [first];
    for (const segment of segments.split("/")) {
      paths = paths.flatMap((start) => extend(start, segment));
      if (paths.length > MOST_MATCHES) throw new Error(`${pattern} matches too many files.`);
    }
    const isThere = (path: string) =>
      workspace.locate(path).outside || existsSync(path.startsWith("/") ? path : `${workspace.root}/${path}`);
    return paths.map((path) => path.slice(0, -1)).filter(isThere);
  }

  const inspection = inspectShell(command, expand);
  if (!inspection.safe)
    throw new Error(`Refused, because ${inspection.reason}. Simplify it, or use workspace_run_shell_mutate.`);
  const reached = [...inspection.paths, ...(inspection.walks ? workspace.hiddenInside() : [])];
  return {
    places: reached.map((path) => workspace.locate(path)),
    preview: command,
    run: runner(workspace, "inspect", inspection.script, timeout_seconds),
  };
}

export const gitStatus = defineTool({
  name: "workspace_git_status",
  description: "Run git status --short.",
  effect: "inspect",
  input: z.strictObject({}),
  plan(_, workspace) {
    const command = "git status --short";
    return { places: [], preview: command, run: runner(workspace, "inspect", command, DEFAULT_SECONDS) };
  },
});

export const runShellInspect = defineTool({
  name: "workspace_run_shell_inspect",
  description:
    "Run a command that only reads: ls, cat, grep, rg, find, wc, git log/diff/show/blame and the like, with pipes. No cd, variables or redirection.",
  effect: "inspect",
  input,
  plan: planInspection,
});

const anyCommand = (name: string, description: string) =>
  defineTool({
    name,
    description,
    effect: "shell",
    input,
    plan: ({ command, timeout_seconds }, workspace) => ({
      places: [],
      preview: command,
      run: runner(workspace, "shell", command, timeout_seconds),
    }),
  });

export const runShellMutate = anyCommand(
  "workspace_run_shell_mutate",
  "Run any shell command from the root, such as the tests. Whatever it starts ends with it.",
);

export const runShell = anyCommand("workspace_run_shell", "The same as workspace_run_shell_mutate.");
