/** This machine's own ports. */
export interface Loopback {
  /** Whether a server could listen on it, on any of the addresses that servers usually choose. */
  isFree(port: number): Promise<boolean>;
  /** Undefined if something accepts a connection and, given a path, answers it without an error. Otherwise why not. */
  probe(port: number, path?: string): Promise<string | undefined>;
}
