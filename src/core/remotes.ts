import { unescape } from "node:querystring";
import { pastedUrl } from "./pasted-url.js";
import type { HostedKind, HostedRepo } from "./ports/forge.js";
import type { Environment } from "./ports/processes.js";

export type RemoteAddress =
  | { kind: "path"; path: string }
  /** `url` is the forge's likely web address, and `repo` the path on it. */
  | { kind: "http" | "ssh"; host: string; url: string; repo: string; hasCredential: boolean };

const repoPath = (path: string) => path.replace(/^\/+/, "").replace(/(\.git)?\/*$/, "");

/** Reads a remote's URL in any spelling that git accepts. Undefined for a transport that t3 does not know. */
export function parseRemote(remote: string): RemoteAddress | undefined {
  if (remote.includes("::") && !remote.includes("[")) return undefined;
  const scp = remote.includes("://") ? null : /^([^/:]+):(.*)$/.exec(remote);
  if (!scp && !remote.includes("://")) return { kind: "path", path: remote };

  const address = URL.parse(scp ? `ssh://${scp[1]}/${scp[2]}` : remote);
  if (!address) return undefined;
  if (address.protocol === "file:") return { kind: "path", path: unescape(address.pathname) };
  const repo = repoPath(address.pathname);
  if (/^https?:$/.test(address.protocol)) {
    // GitHub also takes a token as the user name.
    const hasCredential = address.password !== "" || /^(gh[a-z]_|github_pat_|glpat-|\w{40}$)/.test(address.username);
    return { kind: "http", host: address.hostname, url: address.origin, repo, hasCredential };
  }
  if (!address.protocol.includes("ssh")) return undefined;
  const host = address.hostname.toLowerCase().replace(/^(ssh|altssh)\.(?=git(hub|lab)\.com$)/, "");
  return { kind: "ssh", host, url: `https://${host}`, repo, hasCredential: false };
}

/** A URL that can be shown: without a user and password, and without the value of a token in its query. */
export const withoutCredential = (url: string): string =>
  url.replace(/\/\/[^/]*@/, "//").replace(/([?&]\w{0,20}(?:token|key|secret|password)=)[^&#\s]+/gi, "$1…");

/** The kind of forge that a host is known to run. GH_HOST and GITLAB_HOST name a company's own. */
export function knownForge(host: string, env: Environment): HostedKind | undefined {
  const isNamedBy = (variable: string) => host === env[variable]?.replace(/^https?:\/\/|(:\d+)?\/*$/g, "");
  if (host === "github.com" || host.endsWith(".ghe.com") || isNamedBy("GH_HOST")) return "github";
  if (host === "gitlab.com" || isNamedBy("GITLAB_HOST")) return "gitlab";
  return ["codeberg.org", "gitea.com"].includes(host) ? "gitea" : undefined;
}

/** GitHub marks an app's login, and GitLab names the accounts that it makes for tokens. */
export const isBotLogin = (login: string): boolean =>
  /\[bot\]$|^((project|group)_\d+_bot|service_account_)/.test(login);

export interface IssueAddress {
  /** The repository's page, as `repoPage` spells it. */
  page: string;
  number: number;
}

export const issueKey = ({ page, number }: IssueAddress): string => `${page}#${number}`;

const normalPage = (url: string) =>
  url
    .replace(/^https?:\/\/(www\.)?/i, "")
    .replace(/\/+$/, "")
    .toLowerCase();

/** One spelling for each repository, so that two can be compared. */
export const repoPage = ({ url, repo }: Pick<HostedRepo, "url" | "repo">): string => normalPage(`${url}/${repo}`);

/** Reads a URL as people paste it: with a trailing slash, a query or a comment's anchor. */
const addressReader =
  (pattern: RegExp) =>
  (text: string): IssueAddress | undefined => {
    const url = pastedUrl(text);
    const [, path, number] = (url && pattern.exec(url.pathname)) ?? [];
    return url && path ? { page: normalPage(url.origin + path), number: Number(number) } : undefined;
  };

export const parseIssueUrl = addressReader(/^(\/[^/]+\/.+?)(?:\/-)?\/(?:issues|work_items)\/([1-9]\d{0,9})\/*$/);

/** A pull request's URL may also lead to one of its tabs, or to its diff. */
export const parsePullUrl = addressReader(
  /^(\/[^/]+\/.+?)(?:\/-)?\/(?:pulls?|merge_requests)\/([1-9]\d{0,9})(?:\.diff|\.patch|\/.*)?$/,
);

export interface ShortReference {
  /** Undefined for the current repository. */
  repo: string | undefined;
  number: number;
}

/** Reads `12`, `#12`, `api#12` or `shop/api#12`. GitLab marks a merge request with `!`. */
export function parseShortReference(text: string, marks: "#" | "#!"): ShortReference | undefined {
  const [, repo, digits] = new RegExp(`^(?:([\\w./-]+)?[${marks}])?([1-9]\\d{0,9})$`).exec(text.trim()) ?? [];
  return digits ? { repo, number: Number(digits) } : undefined;
}
