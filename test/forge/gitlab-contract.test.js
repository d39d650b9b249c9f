import { afterAll } from "vitest";
import { createGitLab } from "../../src/adapters/forge/gitlab/forge.js";
import { connectTo, forgeContract, hostedForgeContract, openPullOnFake } from "../support/forge-contract.js";
import { startGitLab } from "../support/gitlab/server.js";
import { collaborationContract } from "./contracts/collaboration.js";
import { pollingContract } from "./contracts/polling.js";
import { queueContract } from "./contracts/queue.js";

const server = await startGitLab({ subPath: "/git" });
afterAll(() => server.stop());

const connect = connectTo(() => server, createGitLab);
forgeContract(connect);
hostedForgeContract(connect);
collaborationContract(connect);
queueContract(connect, "the project");
pollingContract(async () => openPullOnFake(await startGitLab(), createGitLab));
