import { resolve } from "node:path";
import type { RepoConfig } from "../../core/overlay.js";
import { type HostedRepo, hostedKinds } from "../../core/ports/forge.js";
import type { GitConfig } from "../../core/ports/git.js";
import type { Environment } from "../../core/ports/processes.js";
import { badUsage } from "../../core/problems.js";
import { knownForge, parseRemote, withoutCredential } from "../../core/remotes.js";
import { shellWord } from "../../core/text.js";

/** Where a repository's pull requests live. */
export type Hosting =
  /** `path` is the repository whose base branch a merge moves. */
  | { kind: "local"; remote: string | undefined; path: string }
  /** `httpOrigin` is set when git talks HTTP to the forge's own host, and so may be given the token. */
  | { kind: "hosted"; remote: string; forge: HostedRepo; httpOrigin: string | undefined };

function chooseRemote(repo: RepoConfig, { remotes }: GitConfig): string | undefined {
  const names = [...remotes.keys()];
  const name = repo.remote ?? (names.length === 1 ? names[0] : "origin") ?? "";
  if (remotes.has(name)) return name;
  if (names.length === 0 && !repo.remote && !repo.forge) return undefined;
  const next = `Add it with git remote add, or set "remote" in the overlay (t3 init writes one).`;
  throw badUsage("no_remote", `${repo.path} has no remote named ${name}.`, next);
}

export function findHosting(repo: RepoConfig, config: GitConfig, env: Environment): Hosting {
  const remote = chooseRemote(repo, config);
  if (!remote) return { kind: "local", remote, path: repo.path };
  const url = config.remotes.get(remote) ?? "";
  const address = parseRemote(url);
  if (address?.kind === "path" && !repo.forge) return { kind: "local", remote, path: resolve(repo.path, address.path) };

  const network = address?.kind === "path" ? undefined : address;
  if (network?.hasCredential) {
    throw badUsage(
      "credential_in_remote",
      `The URL of ${repo.name}'s remote holds a credential, which any agent in a worktree could read.`,
      `git -C ${shellWord(repo.path)} remote set-url ${remote} ${shellWord(withoutCredential(url))}, and give t3 the token in the environment.`,
    );
  }
  const kind = repo.forge?.kind ?? (network && knownForge(network.host, env));
  const forgeUrl = repo.forge?.url ?? network?.url;
  // A forge may be served from a folder, which is then no part of the repository's name.
  const folder = forgeUrl ? `${new URL(forgeUrl).pathname.slice(1)}/` : "/";
  const name =
    repo.forge?.repo ?? (network?.repo.startsWith(folder) ? network.repo.slice(folder.length) : network?.repo);
  if (!kind || !forgeUrl || !name) {
    throw badUsage(
      "unknown_forge",
      `t3 cannot tell what kind of forge ${withoutCredential(url)} is.`,
      `t3 init --forge ${hostedKinds.join("|")} [--url https://HOST]. Or, if ${repo.name} is in an overlay, give it "forge": { "kind": "…" } there.`,
    );
  }
  const sameHost = network?.kind === "http" && network.url === new URL(forgeUrl).origin;
  return {
    kind: "hosted",
    remote,
    forge: { kind, url: forgeUrl, repo: name },
    httpOrigin: sameHost ? network.url : undefined,
  };
}
