import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { installFromConda } from "./conda.js";
import { projectRoot } from "./scratch.js";

const shells = {
  bash: { version: "5.2.37", args: ["--norc", "--noprofile"] },
  zsh: { version: "5.9", args: ["--no-rcs"] },
  fish: { version: "4.6.0", args: ["--no-config", "--private", "-C", "function fish_prompt; echo -n '$ '; end"] },
};

/** A real shell in a tmux server of the test's own, in the world's repository, with t3 and teaagent on its PATH. */
export async function openTerminal(world, { shell = "bash", columns = 120, rows = 50 } = {}) {
  const program = join(await installFromConda("tmux", "3.6a"), "tmux");
  const shellProgram = join(await installFromConda(shell, shells[shell].version), shell);
  for (const name of ["t3", "teaagent"]) symlinkSync(join(projectRoot, "bin/t3"), join(world.bin, name));
  const env = { ...world.env, LANG: "C.UTF-8", PS1: "$ " };
  const server = ["-u", "-f", "/dev/null", "-S", join(world.dir, "tmux")];
  const tmux = async (...args) => (await promisify(execFile)(program, [...server, ...args], { env })).stdout;

  const size = ["-x", String(columns), "-y", String(rows)];
  await tmux("new-session", "-d", ...size, "-c", world.repo.path, shellProgram, ...shells[shell].args);
  onTestFinished(() => tmux("kill-server"));

  /** All that has been on the screen, with long lines joined again. */
  const screen = async () => (await tmux("capture-pane", "-p", "-J", "-S", "-")).replace(/ +$/gm, "").trimEnd();

  async function sees(pattern) {
    await expect.poll(screen, { timeout: 120_000, interval: 50 }).toMatch(pattern);
    return screen();
  }

  const press = (...keys) => tmux("send-keys", ...keys);
  const type = (text) => tmux("send-keys", "-l", "--", text.replace(/;$/, "\\;"));
  await sees(/\$$/);
  return {
    screen,
    /** Waits for the screen to match, and gives it. */
    sees,
    press,
    type,
    enter: (line) => type(`${line}\r`),
    /** Closes the window, and with it the shell's terminal. */
    hangUp: () => tmux("new-window", "-k", "-t", "0", "cat"),
    title: async () => (await tmux("display-message", "-p", "#{pane_title}")).trim(),
  };
}
