import { createGitHub } from "../../../src/adapters/forge/github/forge.js";
import { openPullOnFake } from "../forge-contract.js";
import { startGitHub } from "./server.js";

export const openGitHubPull = async (options) => openPullOnFake(await startGitHub(), createGitHub, options);
