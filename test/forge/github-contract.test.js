import { afterAll } from "vitest";
import { createGitHub } from "../../src/adapters/forge/github/forge.js";
import { connectTo, forgeContract, hostedForgeContract, requiredChecksContract } from "../support/forge-contract.js";
import { openGitHubPull } from "../support/github/project.js";
import { startGitHub } from "../support/github/server.js";
import { collaborationContract } from "./contracts/collaboration.js";
import { pollingContract } from "./contracts/polling.js";
import { queueContract } from "./contracts/queue.js";

const server = await startGitHub();
afterAll(() => server.stop());

const connect = connectTo(() => server, createGitHub);
forgeContract(connect);
hostedForgeContract(connect);
requiredChecksContract(connect);
collaborationContract(connect);
queueContract(connect, "ruleset");
queueContract(connect, "protection");
pollingContract(openGitHubPull);
