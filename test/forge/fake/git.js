import { execFile } from "node:child_process";
import { promisify } from "node:util";

const run = promisify(execFile);

const environment = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "owner",
  GIT_AUTHOR_EMAIL: "owner@example.invalid",
  GIT_COMMITTER_NAME: "forge",
  GIT_COMMITTER_EMAIL: "noreply@example.invalid",
};

/** Git's output, as bytes. Never synchronous, because the fake shares its process with its clients. */
export async function rawGit(cwd, args, { input, env } = {}) {
  const running = run("git", args, { cwd, env: { ...environment, ...env }, encoding: "buffer", maxBuffer: Infinity });
  running.child.stdin.on("error", () => {}).end(input);
  return (await running).stdout;
}

export const git = async (cwd, ...args) => (await rawGit(cwd, args)).toString().trim();

/** Undefined where git answers "no" with exit code 1. */
export const tryGit = (cwd, ...args) =>
  git(cwd, ...args).catch((error) => (error.code === 1 ? undefined : Promise.reject(error)));

/** Every fetch begins by asking what the server can do, and that is the same for every repository. */
let greeting;

/** Answers one request of git's smart HTTP protocol. `service` is the end of its path, such as "info/refs". */
export async function serveGit(directory, service, request) {
  const env = {
    GIT_HTTP_EXPORT_ALL: "1",
    GIT_PROTOCOL: request.headers["git-protocol"],
    PATH_TRANSLATED: `${directory}/${service}`,
    REQUEST_METHOD: request.method,
    QUERY_STRING: new URLSearchParams(request.query).toString(),
    CONTENT_TYPE: request.headers["content-type"],
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    REMOTE_USER: request.account,
  };
  const ask = () => rawGit(directory, ["http-backend"], { input: request.bytes, env });
  const isGreeting = env.GIT_PROTOCOL === "version=2" && env.QUERY_STRING === "service=git-upload-pack";
  const output = isGreeting ? (greeting ??= await ask()) : await ask();
  const blankLine = output.indexOf("\r\n\r\n");
  const lines = output.subarray(0, blankLine).toString().split("\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  return { status: Number.parseInt(Status), headers, body: output.subarray(blankLine + 4) };
}
