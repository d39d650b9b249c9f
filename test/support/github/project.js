import { onTestFinished } from "vitest";
import { createGitHub } from "../../../src/adapters/forge/github/forge.js";
import { connectTo, openProject } from "../forge-contract.js";
import { startGitHub } from "./server.js";

/** A project with one open pull request, on a fake of its own whose list of requests starts out empty. */
export async function openGitHubPull(options) {
  const server = await startGitHub();
  onTestFinished(server.stop);
  const project = await openProject(connectTo(() => server, createGitHub));
  const pull = await project.openPull(options);
  server.requests.length = 0;
  return { ...project, pull };
}
