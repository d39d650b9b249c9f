import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { queryGraph } from "../../workflows/graph/query.js";
import { wordsInput } from "../shapes.js";
import { answerShape, databaseInput, renderAnswer } from "./shape.js";

export const command = defineCommand({
  details:
    "With no file, the graph is this overlay's records: (:Ticket)-[:OPENED]->(:PullRequest), (:Ticket)-[:RAN]->(:Run), (:Ticket)-[:TOUCHED]->(:File), (:Memory)-[:MENTIONS]->(:File) and (:Memory)-[:LEARNED_FROM]->(:Ticket). MATCH (t:Ticket) RETURN t LIMIT 1 shows a node's properties.",
  needs: "read",
  alsoNeeds: ({ database }) => (database ? ["work"] : []),
  input: z.object({ cypher: wordsInput.describe("One Cypher statement"), database: databaseInput }),
  positional: ["cypher"],
  output: answerShape,
  run: async ({ cypher, database }, context) => done(await queryGraph(context, cypher, database)),
  render: renderAnswer,
});
