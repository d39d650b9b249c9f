// An OpenAI-compatible server that answers at once, and writes its address to the file that it is given. The model
// named N reads N files, one a reply, and then says so.
import { renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";

const frame = (delta, finish_reason) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }], usage: { prompt_tokens: 1, completion_tokens: 1 } })}\n\ndata: [DONE]\n\n`;

function replyTo(body) {
  const steps = Number(/"model":"(\d+)"/.exec(body)[1]);
  const step = Number(/"step-(\d+)"/.exec(body.slice(body.lastIndexOf('"tool_call_id"')))?.[1] ?? 0);
  if (step === steps) return frame({ content: `Read ${step}.` }, "stop");
  const called = { name: "workspace_read_file", arguments: JSON.stringify({ path: `file-${step}.txt` }) };
  return frame(
    { tool_calls: [{ index: 0, id: `step-${step + 1}`, type: "function", function: called }] },
    "tool_calls",
  );
}

const server = createServer((request, response) => {
  let body = "";
  request.on("data", (chunk) => (body += chunk));
  request.on("end", () => response.setHeader("content-type", "text/event-stream").end(replyTo(body)));
});

server.listen(0, "127.0.0.1", () => {
  writeFileSync(`${process.argv[2]}.draft`, `http://127.0.0.1:${server.address().port}/v1`);
  renameSync(`${process.argv[2]}.draft`, process.argv[2]);
});
process.stdin.on("end", () => process.exit()).resume();
