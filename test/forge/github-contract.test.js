import { afterAll } from "vitest";
import { createGitHub } from "../../src/adapters/forge/github/forge.js";
import { connectTo, forgeContract, hostedForgeContract } from "../support/forge-contract.js";
import { startGitHub } from "../support/github/server.js";

const server = await startGitHub();
afterAll(() => server.stop());

const connect = connectTo(() => server, createGitHub);
forgeContract(connect);
hostedForgeContract(connect);
