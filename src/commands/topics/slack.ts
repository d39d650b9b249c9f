import { entry } from "./entry.js";

// prettier-ignore
export const slack = {
  "slack setup": entry("Connect Slack, to answer and approve from a phone", () => import("../slack/setup.js")),
  "slack reset": entry("Let the answerer go on after its breaker has tripped", () => import("../slack/reset.js")),
  "review-request": entry("Ask a Slack channel to review your pull requests", () => import("../review-request.js")),
};
