import { startFake } from "../../forge/fake/server.js";
import { driveRepository } from "./remote.js";
import { Repository } from "./repository.js";
import { answer, routes } from "./routes.js";

/** A GitHub Enterprise Server on loopback. */
export const startGitHub = () =>
  startFake({ kind: "github", routes, answer, Repository, drive: driveRepository, quotaPrefix: "x-ratelimit-" });
