import { afterAll, beforeAll } from "vitest";
import { createGitea } from "../../src/adapters/forge/gitea/forge.js";
import { collaborationContract } from "../forge/contracts/collaboration.js";
import { connectTo, forgeContract, hostedForgeContract, requiredChecksContract } from "../support/forge-contract.js";
import { startGitea } from "../support/gitea.js";

let server;
beforeAll(async () => (server = await startGitea()));
afterAll(() => server?.stop());

const connect = connectTo(() => server, createGitea);
forgeContract(connect);
hostedForgeContract(connect);
requiredChecksContract(connect);
collaborationContract(connect);
