import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { keepSmokeNode, smokeGraph } from "../../workflows/graph/query.js";
import { lines } from "../shapes.js";
import { answerShape, databaseInput, renderAnswer } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  alsoNeeds: ({ database }) => (database ? ["work"] : []),
  input: z.object({ database: databaseInput }),
  output: answerShape.extend({ engine: z.string() }),
  async run({ database }, context) {
    const answer = await smokeGraph(context, database);
    if (!database) await keepSmokeNode(context);
    return done(answer);
  },
  render: (value, layout) => lines(`${value.engine} wrote a node and read it back.`, renderAnswer(value, layout)),
});
