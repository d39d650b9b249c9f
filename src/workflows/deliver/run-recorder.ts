import type { RunEvent } from "../../core/ports/runner.js";
import { clip } from "../../core/text.js";
import { endRun, readRun, recordRunProgress, type Run, type RunProgress } from "../../store/runs.js";
import type { Store } from "../../store/store.js";

const FLUSH_MS = 500;
const SHARED_FLUSH_MS = 5000;
const MAX_LINES = 20_000;
const MAX_LINE_CHARACTERS = 4000;

export interface RunRecorder {
  note(event: RunEvent): void;
  end(outcome: NonNullable<Run["outcome"]>, summary?: string): Promise<void>;
}

/** Saves a run's conversation, cost and transcript as it goes, so that a crash forgets little of what was spent. */
export function recordRun(store: Store, run: number, prompt: string): RunRecorder {
  let unsaved: RunProgress = { lines: [{ kind: "prompt", content: prompt }] };
  let lines = 0;
  let timer: NodeJS.Timeout | undefined;
  const take = () => {
    const taken = unsaved;
    unsaved = { ...taken, lines: [] };
    return taken;
  };
  // The latest cost is saved again at the end, where a failure is reported.
  function flush() {
    timer = undefined;
    store.write((tx) => recordRunProgress(tx, run, take())).catch(() => {});
  }
  // A run that is only waiting writes nothing, since writes take turns.
  const flushSoon = () => (timer ??= setTimeout(flush, store.isShared ? SHARED_FLUSH_MS : FLUSH_MS));
  flushSoon();

  return {
    note(event) {
      flushSoon();
      if (event.kind === "conversation") unsaved.conversation = event.id;
      else if (event.kind === "usage") unsaved.usage = event.usage;
      else if (++lines <= MAX_LINES)
        unsaved.lines.push({ kind: event.kind, content: clip(event.text, MAX_LINE_CHARACTERS) });
    },
    end(outcome, summary) {
      clearTimeout(timer);
      return store.write(async (tx) => {
        await recordRunProgress(tx, run, take());
        // What it cost always counts. But once whoever took the task over has closed the run, its verdict does not.
        if (!(await readRun(tx, run)).outcome) await endRun(tx, run, { outcome, summary });
      });
    },
  };
}
