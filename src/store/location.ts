import { hash } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostname, networkInterfaces } from "node:os";
import { join } from "node:path";
import type { Environment } from "../core/ports/processes.js";
import { asFullDisk, badUsage, type Failure, failed, messageOf } from "../core/problems.js";

// Which store a process uses, and what its machine is called there.

export function databaseUrl({ T3_DATABASE_URL: url, T3_DATABASE_URL_FILE: file }: Environment): string | undefined {
  if (url || !file) return url || undefined;
  const saved = existsSync(file) && readFileSync(file, "utf8").trim();
  if (saved) return saved;
  throw badUsage(
    "bad_database_url",
    "T3_DATABASE_URL_FILE names a file that is missing or empty.",
    "Write the URL in it.",
  );
}

export function makeHome(home: string): void {
  mkdirSync(home, { recursive: true });
  chmodSync(home, 0o700);
}

export function cannotOpen(path: string, error: unknown): Failure {
  const next = "Check that T3_HOME names a folder that you can write to, on a disk with space.";
  const message = `Cannot open ${path}: ${messageOf(error)}`;
  return asFullDisk(message, error) ?? failed("store_unavailable", message, next, error);
}

const nameFile = (home: string) => join(home, "machine");

/** Keeps a machine's name for good, since a host's can change. */
export function keepMachineName(home: string, name: string): void {
  try {
    makeHome(home);
    if (!existsSync(nameFile(home))) writeFileSync(nameFile(home), `${name}\n`);
  } catch (error) {
    throw cannotOpen(home, error);
  }
}

/** In a shared store each home is a machine, even among hosts of one name. */
function sharedName(home: string): string {
  const cards = Object.values(networkInterfaces()).flatMap((addresses) => addresses?.[0]?.mac ?? []);
  const digest = hash("sha1", [home, ...cards].join());
  return `${hostname().replace(/[^\w-].*/, "")}-${digest.slice(0, 6)}`;
}

export function machineName(home: string, isShared: boolean): string {
  const name = existsSync(nameFile(home)) && readFileSync(nameFile(home), "utf8").trim();
  if (!name) return isShared ? sharedName(home) : hostname();
  if (/^[\w.-]{1,100}$/.test(name)) return name;
  throw badUsage(
    "bad_machine_name",
    `${nameFile(home)} does not hold a machine's name.`,
    "Use letters, digits, dots and dashes.",
  );
}
