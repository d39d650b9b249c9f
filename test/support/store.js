import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createContext } from "../../src/compose.js";
import { addTicket } from "../../src/store/tickets.js";
import { storeVariables } from "./database.js";
import { createScratch, projectRoot } from "./scratch.js";

/** A real store that holds one ticket, with a context around it, the events it announced, and a clock to advance. */
export async function openTestStore(scratch = createScratch()) {
  const events = [];
  const clock = { now: Date.now() };
  const context = createContext({
    actor: "person",
    cwd: scratch.dir,
    env: { ...scratch.env, ...(await storeVariables()), T3_HOME: join(scratch.dir, "store") },
    packageRoot: projectRoot,
    signal: new AbortController().signal,
    audience: { event: (event) => events.push(event), note() {}, activity() {} },
    now: () => clock.now,
  });
  const { store } = context;
  onTestFinished(() => store.close());
  const text = { body: "", author: null, fromStranger: false, comments: [] };
  const draft = {
    key: "ticket.md",
    overlay: "shop",
    repo: "app",
    issue: null,
    source: "ticket.md",
    title: "Fix",
    text,
  };
  const ticket = await store.write((tx) => addTicket(tx, draft));
  events.length = 0;
  return { context, store, ticket, events, clock };
}

/** The store that a world's commands use, to seed what would be slow to bring about. */
export function openStoreOf({ dir, env }) {
  const { signal } = new AbortController();
  const { store } = createContext({ actor: "worker", cwd: dir, env, signal, audience: { event() {} }, now: Date.now });
  onTestFinished(() => store.close());
  return store;
}
