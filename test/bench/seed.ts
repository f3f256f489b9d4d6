// Large histories for the benchmark: decided by the real engine, and written with one git process.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { discover } from "../../src/git/repository.ts";
import { gatesOf } from "../../src/run/rules/task-gates.ts";
import { lastMark } from "../../src/run/state.ts";
import { decide } from "../../src/run/steps/decide.ts";
import { evolve } from "../../src/run/steps/evolve.ts";
import { commitMessage } from "../../src/run/views/commit-message.ts";
import { commitCommand } from "../../src/store/append.ts";
import { readHistory, replayHistory } from "../../src/store/history.ts";
import { readTip } from "../../src/store/refs.ts";
import { randomId } from "../../src/system/fast/ids.ts";
import { matchGlobs } from "../../src/system/globs.ts";
import { takeSnapshot } from "../../src/worktree/capture.ts";

function open(cwd, env, id) {
  const { repo } = discover(cwd, env);
  const tip = readTip(repo, id);
  const write = (commands) => repo.bytes(["fast-import", "--quiet", "--done"], { input: `${commands.join("")}done\n` });
  return { repo, tip, history: readHistory(repo, tip), write };
}

/** Adds `count` copies of a run, under other ids, each `apartMs` older than the one before. */
export function manyRuns(cwd, env, id, count, apartMs = 0) {
  const { repo, tip, history, write } = open(cwd, env, id);
  const source = repo.text(["cat-file", "blob", `${tip}:workflow.yaml`]);
  const commands = Array.from({ length: count }, () => `copy-${randomId(10)}`).flatMap((copy, age) =>
    history.map(({ events }, index) =>
      commitCommand({
        id: copy,
        parent: undefined,
        events: events.map((event) => ({
          ...event,
          at: new Date(Date.parse(event.at) - age * apartMs).toISOString(),
          ...(event.type === "run_started" && { run_id: copy, worktree: "elsewhere" }),
        })),
        files: index === 0 ? { "workflow.yaml": source } : {},
        message: "copy\n",
      }),
    ),
  );
  write(commands);
}

/** Passes the next `count` tasks of a run, with the files unchanged or, with `edits`, each item edited. Gives the number of events. */
export function advance(cwd, env, id, count, { edit } = {}) {
  const { repo, tip, history, write } = open(cwd, env, id);
  let state = replayHistory(id, history);
  const worker = { id: "agent", named: false };
  const actor = { kind: "agent", name: "agent" } as const;
  const inputs = {
    newId: () => randomId(12),
    actor,
    worktree: state.worktree,
    match: matchGlobs,
    capture: () => undefined,
    files: () => undefined,
  };
  const commands = Array.from({ length: count }, (_, index) => {
    const [task] = state.tasks;
    const checks = [{ item: "README.md", ok: true, note: "is a file of 120 bytes" }];
    const evaluated = {
      task: task.id,
      turn: task.turn,
      report: { result: "Did what the task asked, and looked it over.", outputs: {}, artifacts: [], changed_files: [] },
      results: gatesOf(state, task).map(({ gate }) => ({ type: gate.type, label: gate.label, checks })),
      mark: { ...lastMark(state), diff: edit ? written(repo, edit(task.item.value)) : [], carried: [] },
      set_aside: [],
    };
    const events = decide(state, { type: "report", worker, evaluated }, { ...inputs, now: Date.now() });
    state = events.reduce(evolve, state);
    return commitCommand({
      id,
      parent: index === 0 ? tip : undefined,
      events,
      files: {},
      message: commitMessage(events, state),
    });
  });
  write(commands);
  return state.seq;
}

/** Writes the files, or deletes those given as null, and gives the edits. */
function written(repo, files) {
  return Object.entries(files).map(([path, text]) => {
    const file = join(repo.root, path);
    const entry = () => {
      if (!existsSync(file)) return null;
      const content = readFileSync(file);
      const blob = createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
      return { mode: "100644", blob };
    };
    const base = entry();
    if (text === null) rmSync(file);
    else writeFileSync(file, text);
    return { path, from: base, to: entry(), base };
  });
}

export function snapshotter(cwd, env, id) {
  const { repo } = discover(cwd, env);
  return () => takeSnapshot(repo, id, () => true);
}
