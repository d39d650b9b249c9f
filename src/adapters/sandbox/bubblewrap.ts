import { readFile } from "node:fs/promises";
import type { Environment, Processes } from "../../core/ports/processes.js";
import { failed, type Failure } from "../../core/problems.js";
import type { Rule, View } from "./paths.js";

export function findBubblewrap(processes: Processes, userEnv: Environment): string {
  const program = processes.find("bwrap", userEnv);
  if (program) return program;
  throw failed(
    "sandbox_unavailable",
    "The sandbox needs bubblewrap, which is not installed.",
    "Run sudo apt install bubblewrap, or the same with your system's package manager.",
  );
}

/** Having bubblewrap does not mean that the kernel lets it start. */
export const cannotStart = (reason: string): Failure =>
  failed(
    "sandbox_unavailable",
    `The sandbox cannot start here: ${reason}`,
    process.platform === "linux"
      ? "Let bubblewrap create user namespaces. On Ubuntu that takes an AppArmor profile for bwrap."
      : "Run t3 from a terminal that is not itself in a sandbox.",
  );

/** A read-only mount does not keep anyone from connecting to a socket, so each has to be covered. */
export async function listeningSockets(): Promise<string[]> {
  const table = await readFile("/proc/net/unix", "utf8");
  return [...new Set(table.match(/(?<= \d+ )\/.*/g))];
}

function mount({ path, access, isFolder }: Rule): string[] {
  if (access === "write") return ["--bind", path, path];
  if (access === "read") return ["--ro-bind", path, path];
  // An empty file, unlike an unreadable one, upsets no program that looks for its settings.
  return isFolder ? ["--tmpfs", path] : ["--dev-bind", "/dev/null", path];
}

/** Everything before the command. */
export const bubblewrapArguments = ({ rules, links }: View, cwd: string): string[] => [
  "--unshare-all",
  "--die-with-parent",
  // A command that shared the user's terminal session could type into their shell.
  "--new-session",
  ..."--cap-drop ALL --ro-bind / / --dev /dev --proc /proc".split(" "),
  ...rules.flatMap(mount),
  ...links.flatMap(({ path, target }) => ["--symlink", target, path]),
  // Last, because what lies inside a hidden folder needs a place to be mounted on.
  ...rules.filter((rule) => rule.access === "hide" && rule.isFolder).flatMap(({ path }) => ["--remount-ro", path]),
  "--chdir",
  cwd,
  "--",
];
