import { startFake } from "../../forge/fake/server.js";
import { driveRepository } from "./remote.js";
import { Repository } from "./repository.js";
import { answer, routes } from "./routes.js";

/** A self-hosted GitLab on loopback, whose projects are in a subgroup. `subPath`, such as "/git", ends its URL. */
export const startGitLab = ({ subPath } = {}) =>
  startFake({ kind: "gitlab", subPath, routes, answer, Repository, drive: driveRepository, quotaPrefix: "ratelimit-" });
