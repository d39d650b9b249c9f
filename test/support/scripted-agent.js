import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { shellWord } from "../../src/core/text.js";
import { writeFiles } from "./scratch.js";

/** With `set -C` a redirection fails if its file exists, which hands out each number once, even in a race. */
const PROGRAM = `#!/bin/sh
here=\${0%/*}
set -C
call=1; until { echo "$T3_PHASE" >"$here/calls/$call.phase"; } 2>/dev/null; do call=$((call + 1)); done
turn=1; until { echo >"$here/replies/$T3_PHASE.$turn.used"; } 2>/dev/null; do turn=$((turn + 1)); done
set +C
cat >"$here/calls/$call.prompt"
env >"$here/calls/$call.env"
. "$here/replies/$T3_PHASE.$turn"
`;

const usualResults = {
  plan: { plan: "Correct the sum." },
  code: { summary: "Corrected the sum." },
  review: { verdict: "approve", findings: [] },
  retro: { lessons: [] },
};

const write = (target, text) => `printf %s ${shellWord(text) || "''"} >${target}`;

function scriptOf(phase, { files = {}, shell, hang, result = usualResults[phase] }) {
  return [
    ...Object.entries(files).flatMap(([path, text]) => [
      path.includes("/") && `mkdir -p ${shellWord(dirname(path))}`,
      write(shellWord(path), text),
    ]),
    shell,
    hang && 'echo $$ >"$here/pid" && mv "$here/pid" "$here/hanging" && exec sleep 600',
    result !== null && write('"$T3_RESULT"', typeof result === "string" ? result : JSON.stringify(result)),
  ]
    .filter(Boolean)
    .join("\n");
}

/**
 * A `command:` agent that gives each phase's replies in order. An unscripted call or an unused reply fails the test.
 *
 * A reply is `{ files?, shell?, hang?, result? }`: it writes the files, runs the shell, and then hangs until it is
 * killed or hands in the result. That is by default a plain success, a string is written as it is, and null is nothing.
 */
export function createScriptedAgent(dir) {
  writeFiles(dir, { run: PROGRAM, "calls/.keep": "", "replies/.keep": "" });
  const read = (name) => readFileSync(join(dir, name), "utf8");
  const scripted = [];

  onTestFinished(() => {
    const used = readdirSync(join(dir, "replies")).flatMap((name) => /^(.+)\.used$/.exec(name)?.[1] ?? []);
    expect({
      unscriptedCalls: used.filter((name) => !scripted.includes(name)),
      unusedReplies: scripted.filter((name) => !used.includes(name)),
    }).toEqual({ unscriptedCalls: [], unusedReplies: [] });
  });

  /** Takes a reply, or a list of them, for each phase: `reply({ plan: {}, code: [first, second] })`. */
  function reply(byPhase) {
    for (const [phase, replies] of Object.entries(byPhase)) {
      for (const each of [replies].flat()) {
        const name = `${phase}.${scripted.filter((known) => known.startsWith(`${phase}.`)).length + 1}`;
        writeFiles(dir, { [`replies/${name}`]: `${scriptOf(phase, each)}\n` });
        scripted.push(name);
      }
    }
  }

  /** Every call so far as `{ phase, prompt, env }`, or those of one phase. */
  function calls(phase) {
    const all = [];
    for (let call = 1; existsSync(join(dir, `calls/${call}.env`)); call++) {
      const variables = [...read(`calls/${call}.env`).matchAll(/^(\w+)=(.*)$/gm)].map((match) => match.slice(1));
      const env = Object.fromEntries(variables);
      all.push({ phase: read(`calls/${call}.phase`).trim(), prompt: read(`calls/${call}.prompt`), env });
    }
    return all.filter((call) => !phase || call.phase === phase);
  }

  return {
    /** The value for `--agent`. */
    runner: `command:${join(dir, "run")}`,
    reply,
    calls,
    phases: () => calls().map(({ phase }) => phase),
    /** Waits until a reply with `hang` is hanging, and gives its process id. */
    hanging: () => vi.waitFor(() => Number(read("hanging")), { timeout: 30_000, interval: 20 }),
  };
}
