import { onTestFinished } from "vitest";
import { createContext } from "../../src/compose.js";
import { checkOutgoing } from "../../src/workflows/leaks/outgoing.js";
import { createWorld } from "../support/world.js";

/** Put together here, so that no scanner finds one in this repository. */
export const secret = ["ghp", "a1B2c3".repeat(6)].join("_");

/** The user's checkout, on a branch of its own. `git` and `commit` work in it. */
export async function onBranch(options) {
  const world = await createWorld({ remote: "path", ...options });
  const { path, bare, hosted } = world.repo;
  const origin = bare ?? hosted.state.directory;
  const git = (...args) => world.git(path, ...args);
  git("update-ref", "refs/remotes/origin/main", "main");
  git("switch", "--create", "topic");

  /** The problems of a plain `git push`, as the shell guard gets them. */
  async function check({ env, ...push } = {}) {
    const signal = new AbortController().signal;
    const caller = { actor: "agent", cwd: path, env: { ...world.env, ...env }, signal, now: Date.now };
    const context = createContext({ ...caller, packageRoot: world.dir, audience: { event() {} } });
    onTestFinished(() => context.store.close());
    return checkOutgoing(context, { cwd: path, remote: "origin", sha: "HEAD", ...push });
  }

  return {
    ...world,
    git,
    check,
    commit: (files, message) => world.commit(path, files, message),
    messages: async (push) => (await check(push)).map(({ message }) => world.normalise(message)),
    set: (key, value) => world.json(["config", "set", key, JSON.stringify(value)]),
    tip: (branch = "topic") => world.git(origin, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`),
  };
}
