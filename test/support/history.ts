// Rules of the engine as histories: given what happened, when a command comes, then these events or this refusal.

import { expect } from "vitest";
import { stringify } from "yaml";
import { gatesOf } from "../../src/run/rules/task-gates.ts";
import { findTask } from "../../src/run/state.ts";
import { decide, decideStart } from "../../src/run/steps/decide.ts";
import { evolve } from "../../src/run/steps/evolve.ts";
import { replay } from "../../src/run/steps/replay.ts";
import { agentView } from "../../src/run/views/agent-view.ts";
import { shellSyntax } from "../../src/run/views/instructions.ts";
import { matchGlobs } from "../../src/system/globs.ts";
import { parseWorkflow } from "../../src/workflow/parse/workflow.ts";

const TREE = "1".repeat(40);
const MARK = { tree: TREE, base: null, head: null, diff: [], carried: [] };

const NO_TESTS = { runner: null, proved: [], broken: [], already_failing: [], flaky: [], counts: {} };

export function worker(id?: string) {
  return { id: id ?? "agent", named: id !== undefined };
}

export function started(definition: object, { as = undefined, params = {}, config = {} } = {}) {
  return new History(parseWorkflow(stringify(definition), "flow.yaml"), worker(as), params, config);
}

class History {
  now = Date.UTC(2030, 0, 1);
  worktree = "here";
  files = MARK;
  ids = 0;
  events = [];
  last = [];
  state;

  constructor(workflow, first, params, frozen) {
    const config = { commands: {}, protect: [], test_files: [], share_logs: false, ...frozen };
    const facts = { run_id: "r", title: "t", params, scope: "", worktree: "here", trunk: null };
    const start = { type: "run_started", ...facts, mark: MARK, inherited: [], set_aside: [], config, workflow };
    this.record(decideStart(start, first, this.inputs("agent")));
  }

  inputs(kind, name = kind) {
    const { now, worktree } = this;
    return {
      now,
      worktree,
      newId: () => `e${++this.ids}`,
      actor: { kind, name },
      match: matchGlobs,
      capture: () => this.files,
      files: () => ["a.js", "b.js", "c.md"],
    };
  }

  record(events) {
    this.events.push(...events);
    this.last = events.map((event) => ("task" in event ? `${event.type} ${event.task}` : event.type));
    this.state = events.reduce(evolve, this.state);
    // Whatever the engine decides, its reader must accept.
    expect(replay(undefined, this.events, matchGlobs)).toEqual(this.state);
    return this;
  }

  agent(type, fields = {}, as?) {
    return this.record(
      decide(this.state, { type, worker: worker(as), untracked: () => [], ...fields }, this.inputs("agent")),
    );
  }

  person(type, fields = {}, name?) {
    return this.record(
      decide(this.state, { type, note: "", reason: "because", ...fields }, this.inputs("person", name)),
    );
  }

  report(
    task,
    {
      ok = true,
      as = undefined,
      turn = undefined,
      mark = MARK,
      concerns = undefined,
      tests = NO_TESTS,
      ...fields
    } = {},
  ) {
    const open = findTask(this.state, task);
    const results = (open ? gatesOf(this.state, open) : []).map(({ gate: { type, label } }) => ({
      type,
      label,
      ...(type === "command" && { tests, concerns }),
      checks: type === "manual" ? [] : [{ item: "thing", ok, note: ok ? "fine" : "wrong" }],
    }));
    const report = { result: "did it", outputs: {}, artifacts: [], changed_files: [], ...fields };
    const gates = task === "recheck" ? this.state.recheck : undefined;
    const evaluated = { task, turn: turn ?? open?.turn, report, results, mark, set_aside: [], gates };
    return this.agent("report", { evaluated }, as);
  }

  after(seconds) {
    this.now += seconds * 1000;
    return this;
  }

  worktreeHolds(mark) {
    this.files = mark;
    return this;
  }

  elsewhere() {
    this.worktree = "elsewhere";
    return this;
  }

  view(as?, call?) {
    const who = worker(as);
    const viewer = {
      worker: who,
      syntax: shellSyntax(who),
      workdir: "/w",
      canvasUrl: "",
      fill: (text) => text,
      outputOf: () => undefined,
    };
    return agentView(this.state, viewer, call);
  }

  refusal(act) {
    try {
      act(this);
    } catch (error) {
      return error.toJSON();
    }
    throw new Error("It was not refused.");
  }
}
