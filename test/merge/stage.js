import { createWorld, untilReviewed } from "../support/world.js";

export const BRANCH = "t3/fix-the-sum";
export const noRetro = { T3_RETRO: "false" };
export const unattended = { ...noRetro, T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" };

async function deliver(options, line, code, before) {
  const world = await createWorld({ remote: "github", env: noRetro, ...options });
  await before?.(world);
  world.agent.reply(untilReviewed);
  const { pull_requests } = await world.json(line, code);
  return { ...world, head: pull_requests[0].head, url: pull_requests[0].url };
}

/** T1 has its pull request, and no CLEAR. */
export const published = (options, before) => deliver(options, "deliver ../ticket.md --until pr", 0, before);

/** T1 is cleared, and waits for approval 1. */
export const cleared = (options, before) => deliver(options, "deliver ../ticket.md", 4, before);

export async function approved(options, before) {
  const world = await cleared(options, before);
  await world.json("approvals approve 1");
  return world;
}

/** Gives the world a second repository, web, which merges after app. */
export async function addWeb(world) {
  const web = await world.addRepo("web");
  await world.useOverlay({ name: "shop", repos: [{ ...web.config, after: ["app"] }, world.repo.config] });
  const code = { files: { "app/sum.txt": "right\n", "web/sum.txt": "shown\n" } };
  world.agent.reply({ ...untilReviewed, code });
  return web;
}

/** The SHA of each request to merge that a fake forge has had. */
export const mergeCalls = ({ server }) =>
  server.requests.filter(({ method, path }) => method === "PUT" && path.endsWith("/merge")).map(({ body }) => body.sha);

/** Every request so far that could have changed something on a fake forge. */
export const writes = ({ server }) =>
  server.requests.filter(({ method, path }) => method !== "GET" && !path.endsWith("git-upload-pack"));

export const approvalStates = async (world) => (await world.json("approvals list --all")).map(({ state }) => state);

/** Looks like a GitHub token, and is made here so that the repository holds nothing that does. */
export const fakeSecret = () => ["ghp", "a1B2c3".repeat(6)].join("_");
