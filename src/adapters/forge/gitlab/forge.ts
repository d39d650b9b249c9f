import type { HostedForge } from "../../../core/ports/forge.js";
import { type Connection, createApi, route } from "../api.js";
import { readChecks } from "./checks.js";
import { issueMethods } from "./issues.js";
import { disarm, merge } from "./merge.js";
import { projectMethods } from "./project.js";
import { pullMethods } from "./pulls.js";
import { reviewMethods } from "./reviews.js";

const PAGE_SIZE = 100;

export function createGitLab(...connection: Connection): HostedForge {
  const [{ url, repo }] = connection;
  const api = createApi(connection, {
    server: `${url}/api/v4`,
    // However deep its groups are nested, a project's path is one segment.
    repoPath: route`/projects/${repo}`,
    headers: { accept: "application/json" },
    pageSize: { per_page: String(PAGE_SIZE) },
    // A page loses the rows that the token may not see, so a short one need not be the last.
    isLastPage: (rows, headers) => rows < PAGE_SIZE && !headers.get("x-next-page"),
  });

  return {
    ...projectMethods(api),
    ...issueMethods(api),
    ...pullMethods(api),
    ...reviewMethods(api, repo),
    readChecks: (pull) => readChecks(api, pull),
    dequeue: (number) => disarm(api, number),
    merge: (number, request) => merge(api, number, request),
  };
}
