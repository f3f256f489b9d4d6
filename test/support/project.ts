// A project that has adopted tgp, with a bare remote and a branch to work on.
import { expect } from "vitest";
import { stringify } from "yaml";
import { type Folder, sandbox } from "./sandbox.ts";

export const LINES = Array.from({ length: 30 }, (_, index) => `line ${index + 1}\n`).join("");
const TESTS = { type: "command", label: "tests pass", run: "{{commands.test}}" };

export const WORKFLOWS = {
  quick: { tasks: [{ id: "work", gates: [{ type: "result_matches", pattern: "." }] }] },
  tested: { tasks: [{ id: "work", title: "Do the work", gates: [TESTS] }] },
  approved: { tasks: [{ id: "work", gates: [TESTS, "manual"] }] },
  signoff: { tasks: [{ id: "signoff", gates: [TESTS, "manual"] }] },
};

/** The tests fail while a.txt says BROKEN, or says NEEDS without helper.txt beside it. */
const CHECK = `const fs = require("fs"), text = fs.existsSync("a.txt") ? fs.readFileSync("a.txt", "utf8") : "";
if (text.includes("BROKEN") || (text.includes("NEEDS") && !fs.existsSync("helper.txt"))) {
  console.log("a.txt is not right");
  process.exit(1);
}
`;

export function edited(changes: Record<number, string>, text = LINES): string {
  return text.replace(/^line (\d+)$/gm, (line, number) => changes[number] ?? line);
}

export function configText(config: object = {}): string {
  return stringify({ commands: { test: "node check.cjs" }, ...config });
}

export function projectFiles(config: object = {}): Record<string, string> {
  const workflows = Object.entries(WORKFLOWS).map(([id, flow]) => [`.tgp/workflows/${id}.yaml`, stringify(flow)]);
  const sources = { "a.txt": LINES, "b.txt": "b\n", "check.cjs": CHECK };
  return { ...sources, ".tgp/config.yaml": configText(config), ...Object.fromEntries(workflows) };
}

export function project(config: object = {}, files: Record<string, string> = {}, box = sandbox()) {
  const repo = box.repo({ ...projectFiles(config), ...files });
  const remote = box.remoteFor(repo);
  repo.git("switch", "-q", "-c", "feature");
  return { box, repo, remote };
}

/** Makes the edit inside a run, and leaves it uncommitted. */
export function gated(repo: Folder, files: Record<string, string | null>, workflow: string | object = "quick"): string {
  const run = repo.start(workflow);
  const { code, stdout } = repo.write(files).done(run, "work");
  expect(code, stdout).toBe(0);
  return run;
}

export function landed(repo: Folder, files: Record<string, string | null>, workflow?: string | object): string {
  const run = gated(repo, files, workflow);
  repo.commit(`Work\n\nTgp-Run: ${run}`);
  return run;
}

/** Commits to the trunk and pushes it, then goes back to the branch. */
export function onTrunk(repo: Folder, files: Record<string, string | null>): void {
  repo.git("switch", "-q", "main");
  repo.write(files).commit("Trunk");
  repo.git("push", "-q", "origin", "main");
  repo.git("switch", "-q", "-");
}

export function verified(repo: Folder, ...flags: string[]) {
  const { code, stdout, json } = repo.tgp("verify", ...flags);
  expect(code, stdout).toBe(0);
  expect(json).toMatchObject({ ok: true, problems: [] });
  return json;
}

export function refused(repo: Folder, codes: string[], ...flags: string[]) {
  const { code, stdout, json } = repo.tgp("verify", ...flags);
  expect(code, stdout).toBe(3);
  expect([...new Set(json.problems.map((problem) => problem.code))], stdout).toEqual(codes);
  return json;
}

/** Runs the first command of the first problem's hint, approves what that asks for, and expects a pass. */
export function mend(repo: Folder, report, command: string) {
  const [, words = ""] = /: tgp (.+?)(?:\. |$)/.exec(report.problems[0].hint) ?? [];
  expect(words.split(" ")[0], report.problems[0].hint).toBe(command);
  const { code, stdout, json } = repo.tgp(...words.split(" "));
  expect(code, stdout).toBe(0);
  if (json.state === "awaiting_approval") expect(repo.tgp("approve", json.run_id, "recheck").code).toBe(0);
  return verified(repo);
}

/** Writes a run anew from events, as anyone who can push its ref could. */
export function forge(repo: Folder, run: string, events, definition?: string): void {
  const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const files = events.map((event, index) => {
    const name = `events/000/${String(index + 1).padStart(6, "0")}-${event.type}.json`;
    return `M 100644 inline ${name}\n${data(JSON.stringify({ ...event, seq: index + 1 }))}`;
  });
  const workflow = definition ?? `${repo.git("show", `tgp/runs/${run}:workflow.yaml`)}\n`;
  const head = `commit refs/tgp/runs/${run}\ncommitter x <x@example.com> 0 +0000\n${data("forged")}`;
  const input = `${head}M 100644 inline workflow.yaml\n${data(workflow)}${files.join("")}`;
  expect(repo.exec("git", ["fast-import", "--quiet", "--force"], input).stderr).toBe("");
}

/** Makes a run's record say that it wrote what the worktree now holds at a path. */
export function forgeContent(repo: Folder, run: string, path: string): void {
  const events = repo.events(run);
  const { blob } = events.at(-1).change.find((entry) => entry.path === path).to;
  forge(repo, run, JSON.parse(JSON.stringify(events).replaceAll(blob, repo.git("hash-object", path))));
}
