import { entry } from "./entry.js";

// prettier-ignore
export const graph = {
  "graph query": entry("Ask about tickets, pull requests, runs, files and memories in Cypher", () => import("../graph/query.js")),
  "graph smoke": entry("Write a node to a graph and read it back", () => import("../graph/smoke.js")),
  "doctor graphqlite": entry("Check that the graph engine works", () => import("../doctor/graphqlite.js")),
};
