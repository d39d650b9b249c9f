import { execFile } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { promisify } from "node:util";
import { failed } from "../../core/problems.js";

export interface OutputPipes {
  readers: { stdout: Readable; stderr: Readable };
  /** The descriptors to give a child. */
  writers: [stdout: number, stderr: number];
  /** Once the child has its own copies, or has failed to start. The readers close when the last copy does. */
  release(): void;
}

function openPipe(path: string) {
  // Opening either end would otherwise wait for the other.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writer = openSync(path, constants.O_WRONLY);
  return { reader: new Socket({ fd, writable: false }), writer };
}

/** What Node calls a pipe is a socket, which Linux does not let a program open as `/dev/stdout` or `/dev/stderr`. */
export async function openOutputPipes(): Promise<OutputPipes> {
  let folder: string | undefined;
  try {
    folder = await mkdtemp(join(tmpdir(), "t3-pipes-"));
    const env = { PATH: `/usr/bin:/bin:${process.env.PATH ?? "/bin"}` };
    await promisify(execFile)("mkfifo", ["out", "err"], { cwd: folder, env });
    const [out, err] = [openPipe(join(folder, "out")), openPipe(join(folder, "err"))];
    return {
      readers: { stdout: out.reader, stderr: err.reader },
      writers: [out.writer, err.writer],
      release() {
        closeSync(out.writer);
        closeSync(err.writer);
      },
    };
  } catch (error) {
    const next = "Set TMPDIR to a folder that you can write to.";
    throw failed("cannot_start", `Could not make pipes in ${tmpdir()}.`, next, error);
  } finally {
    if (folder) await rm(folder, { recursive: true, force: true });
  }
}
