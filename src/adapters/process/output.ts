/** A longer line is cut short, so that a program that never prints a line feed cannot fill t3's memory. */
const LONGEST_LINE = 16_000_000;

/** Keeps the last `limit` characters. Trimming only once there are twice as many keeps the work linear. */
export function createTail(limit: number) {
  let kept = "";
  return {
    add(text: string): void {
      kept += text;
      if (kept.length > 2 * limit) kept = kept.slice(-limit);
    },
    text: (): string => kept.slice(-limit),
  };
}

/** Turns chunks into lines. Node's readline would hold a line of any length. */
export function createLineSplitter(onLine: (line: string) => void) {
  let line = "";
  const flush = () => {
    const complete = line;
    line = "";
    onLine(complete.endsWith("\r") ? complete.slice(0, -1) : complete);
  };
  return {
    add(text: string): void {
      for (const [index, piece] of text.split("\n").entries()) {
        if (index > 0) flush();
        line += piece.slice(0, LONGEST_LINE - line.length);
      }
    },
    end(): void {
      if (line) flush();
    },
  };
}
