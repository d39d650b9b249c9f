import { applyPatch, editAtHash, writeFile } from "./edit.js";
import { readFile, readFileHashed } from "./read.js";
import { listFiles, searchText } from "./search.js";
import { gitStatus, runShell, runShellInspect, runShellMutate } from "./shell.js";
import type { Tool } from "./tool.js";

export const workspaceTools: readonly Tool[] = [
  readFile,
  readFileHashed,
  writeFile,
  applyPatch,
  editAtHash,
  listFiles,
  searchText,
  gitStatus,
  runShellInspect,
  runShellMutate,
  runShell,
];

export const onlyReads = ({ effect }: Tool): boolean => effect === "read" || effect === "inspect";
