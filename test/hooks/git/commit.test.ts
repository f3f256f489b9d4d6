import { describe, expect, test } from "vitest";
import { commit, flow, GITS, hooked, passEdit, push, sandboxWith, trailers, watchCalls } from "../../support/hooked.ts";
import { WINDOWS } from "../../support/sandbox.ts";

const HUMAN_ONLY = /tgp (approve|reject|retry|pause|resume|abort|release|signoff)/;
const LOCKED = { id: "hidden_step", title: "Hidden", gates: ["manual"] };

describe("pre-commit", () => {
  test("refuses over failed gates, a pause and a block, and tells each caller a way that is open to them", () => {
    const { repo } = hooked({ workflow: flow({ max_attempts: 2 }, LOCKED) });
    const run = repo.start("flow");
    const refuses = (forPerson: string) => {
      const [person, agent] = [commit(repo), commit(repo.asAgent())];
      expect([person.code, agent.code]).toEqual([1, 1]);
      expect(person.stderr).toContain(forPerson);
      expect(person.stderr).toContain(`tgp release ${run}`);
      expect(agent.stderr).toContain(`tgp next ${run}`);
      expect(agent.stderr).not.toMatch(HUMAN_ONLY);
      expect(person.stderr + agent.stderr).not.toContain("hidden_step");
    };
    expect(commit(repo).code).toBe(0);
    repo.tgp("pause", run);
    refuses(`tgp resume ${run}`);
    repo.tgp("resume", run);
    repo.done(run, "edit");
    refuses("the last report of edit failed its gates");
    repo.done(run, "edit");
    refuses(`tgp retry ${run} edit`);

    repo.tgp("release", run);
    expect(commit(repo).code).toBe(0);
    expect(trailers(repo)).toEqual([]);
  });

  test("a task that allows commits lifts the refusal, but not a pause", () => {
    const { repo } = hooked({ workflow: flow({ allow: ["commit"] }) });
    const run = repo.start("flow");
    expect(repo.done(run, "edit").code).toBe(3);
    expect(commit(repo.asAgent()).code).toBe(0);
    repo.tgp("pause", run);
    expect(commit(repo.asAgent()).code).toBe(1);
  });

  test("hooks: warn says the same and lets it pass", () => {
    const { repo } = hooked({ config: { hooks: "warn" } });
    repo.done(repo.start("flow"), "edit");
    expect(commit(repo)).toMatchObject({ code: 0, stderr: expect.stringContaining("failed its gates") });
  });

  test("a run holds only its own worktree, and still does once the local folder is deleted", () => {
    const { repo, box } = hooked();
    repo.git("worktree", "add", "-q", "../linked", "main");
    const linked = box.folder("linked");
    expect(commit(linked).code).toBe(0);
    linked.done(linked.start("flow"), "edit");
    expect([commit(repo).code, commit(linked).code]).toEqual([0, 1]);
    linked.write({ "../repo/.git/tgp": null, "../repo/.git/worktrees/linked/tgp": null });
    expect([commit(repo).code, commit(linked).code]).toEqual([0, 1]);
  });

  test("an agent needs a run for required paths, as they are staged", () => {
    const { repo } = hooked({ config: { require: [{ paths: ["a.txt"], workflows: ["flow", "signoff"] }] } });
    const agent = repo.asAgent();
    agent.write({ "a.txt": "good\n", "b.txt": "free\n" });
    const { code, stderr } = commit(agent, "-a");
    expect(code).toBe(1);
    expect(stderr).toMatch(/have not: a.txt\n.*tgp start flow --base HEAD\n/);
    expect(commit(agent, "b.txt").code).toBe(0);

    const run = agent.start("flow", "--base", "HEAD");
    agent.done(run, "edit");
    expect(commit(agent.write({ "a.txt": "good, and more\n" }), "-a").stderr).toContain(`tgp recheck ${run}`);
    expect(commit(agent.write({ "a.txt": "good\n" }), "-a").code).toBe(0);
    expect(commit(agent.write({ "a.txt": "old\n" }), "-a").code).toBe(0);
  });

  test("an agent that edited first is sent to a workflow that can pass finished work", () => {
    const repo = sandboxWith("git").repo({ "package.json": '{"scripts":{"test":"node -e 0"}}', "README.md": "old\n" });
    repo.tgp("init");
    repo.commit("Adopt tgp");
    const agent = repo.asAgent().write({ "README.md": "new\n" });
    const [, offered] = /tgp start <workflow> --base HEAD \(one of (.*)\)/.exec(commit(agent, "-a").stderr);
    expect(offered).toBe("bugfix, change, refactor");
    const run = agent.start("change", "--base", "HEAD");
    expect(agent.done(run, "change", "--changed", "README.md").json.state).toBe("done");
    expect(commit(agent, "-a").code).toBe(0);
  });

  test("an agent may commit the adoption of tgp, also as a first commit", () => {
    const agent = sandboxWith("git").repo(null).write({ "a.txt": "new\n" }).asAgent();
    agent.tgp("init");
    agent.git("add", "-A");
    expect(commit(agent)).toMatchObject({ code: 0, stderr: "" });
  });

  test("an agent may squash the finished run of another worktree", () => {
    const { repo, box } = hooked();
    passEdit(repo);
    commit(repo, "-a");
    repo.git("worktree", "add", "-q", "../linked", "main");
    const agent = box.folder("linked").asAgent();
    agent.git("merge", "-q", "--squash", "work");
    expect(commit(agent).code).toBe(0);
  });

  for (const { git, skip } of GITS) {
    test.skipIf(skip)(`is silent in a merge, cherry-pick or rebase, with ${git}`, () => {
      const { repo } = hooked({ box: sandboxWith(git), init: git === "git" ? [] : ["--ref-format=reftable"] });
      repo.git("switch", "-qc", "other");
      repo.write({ "b.txt": "theirs\n" }).commit("theirs");
      repo.git("switch", "-q", "work");
      const ours = repo.write({ "b.txt": "ours\n" }).commit("ours");
      const run = repo.start("flow");
      repo.done(run, "edit");
      for (const operation of ["merge", "cherry-pick", "rebase"]) {
        expect(repo.exec("git", [operation, "other"]).code).toBe(1);
        expect(commit(repo.write({ "b.txt": "both\n" }), "-a")).toMatchObject({ code: 0, stderr: "" });
        expect(trailers(repo)).toEqual(operation === "merge" ? [`Tgp-Run: ${run}`, "Tgp-Task: edit"] : []);
        repo.git("reset", "-q", "--hard", ours);
      }
    });
  }
});

describe("trailers", () => {
  test("name the open run and its task, once", () => {
    const { repo } = hooked({ workflow: flow({}, LOCKED) });
    const run = repo.start("flow");
    commit(repo, "-s", "-m", "above\n---\nbelow");
    repo.git("commit", "--amend", "--allow-empty", "--no-edit");
    expect(trailers(repo).slice(1)).toEqual([`Tgp-Run: ${run}`, "Tgp-Task: edit"]);
  });

  test("name a finished run only on commits that carry its change", () => {
    const { repo } = hooked();
    const named = [`Tgp-Run: ${passEdit(repo)}`];
    const after = (...flags: string[]) => {
      expect(commit(repo, ...flags).code).toBe(0);
      return trailers(repo);
    };
    repo.write({ "b.txt": "other\n" }).git("add", "a.txt");
    expect(after("b.txt")).toEqual([]);
    repo.git("reset", "-q");
    expect(after("-a")).toEqual(named);
    expect(after("--amend")).toEqual(named);
    repo.git("commit", "--amend", "--no-edit");
    expect(trailers(repo)).toEqual(named);
    expect(after()).toEqual([]);
    repo.git("reset", "-q", "--soft", "main");
    expect(after()).toEqual(named);

    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "--squash", "work");
    repo.git("commit", "--no-edit");
    expect(trailers(repo)).toEqual(named);
    repo.git("reset", "-q", "--hard", "origin/main");
    repo.git("merge", "-q", "--no-ff", "--no-edit", "work");
    expect(repo.git("log", "-1", "--format=%B")).toBe(`Merge branch 'work'\n\n${named[0]}`);
  });

  test("leave room for the subject in an editor, and are no message by themselves", () => {
    const { repo, box } = hooked();
    const run = repo.start("flow");
    const typing = box
      .folder("bin")
      .write({ type: '#!/bin/sh\ntext=$(cat "$1")\nprintf "Typed%s\\n" "$text" > "$1"\n' }, 0o755);
    const edit = (editor: string, ...flags: string[]) =>
      repo.with({ GIT_EDITOR: editor }).exec("git", ["commit", "-a", ...flags]);
    repo.write({ "a.txt": "good\n", "../template": "Fill me in\n" });
    expect(edit("true").stderr).toContain("empty commit message");
    expect(edit("true", "-s").stderr).toContain("empty commit message");
    expect(edit("true", "-v").stderr).toContain("empty commit message");
    expect(edit("true", "-m", "").stderr).toContain("empty commit message");
    expect(edit("true", "-t", "../template").stderr).toContain("did not edit the message");
    expect(edit(`'${typing.path("type")}'`, "-v").code).toBe(0);
    expect(repo.git("log", "-1", "--format=%B")).toBe(`Typed\n\nTgp-Run: ${run}\nTgp-Task: edit`);
  });
});

describe.skipIf(WINDOWS)("the shim", () => {
  test("starts tgp only when there is something to do", () => {
    const { repo, box } = hooked();
    const calls = watchCalls(box);
    const unrelated = (text: string) => commit(repo.write({ "b.txt": text }), "b.txt", "--date=2001-01-01T00:00:00Z");
    commit(repo.write({ "b.txt": "before\n" }), "b.txt");
    expect(calls()).toEqual([]);

    const run = passEdit(repo);
    commit(repo, "-a");
    expect(calls()).toEqual(["pre-commit", "prepare-commit-msg"]);
    unrelated("after\n");
    expect(calls()).toEqual([]);

    repo.write({ "a.txt": "good again\n" }).tgp("abort", repo.start("flow"), "--reason", "a later run");
    unrelated("idle again\n");
    repo.write({ "a.txt": "bad\n" }).tgp("recheck", run);
    repo.tgp("pause", run);
    expect(unrelated("reopened\n").code).toBe(1);
  });

  test("knows every marker of an agent's shell", () => {
    const { repo } = hooked();
    repo.write({ "a.txt": "unchecked\n" });
    for (const marker of [
      "CLAUDE_CODE_CHILD_SESSION",
      "CODEX_THREAD_ID",
      "CURSOR_AGENT",
      "GEMINI_CLI",
      "COPILOT_CLI",
    ]) {
      expect(commit(repo.with({ [marker]: "1" }), "-a").code, marker).toBe(1);
    }
  });

  test("finds tgp off PATH, and otherwise says how to mend that", () => {
    const { repo, box } = hooked();
    const tools = box.folder("tools");
    tools.exec("sh", ["-c", 'for tool in sh git grep cat; do ln -s "$(command -v $tool)" .; done']);
    const editor = repo.with({ PATH: tools.dir });
    const mend = expect.stringContaining("tgp hooks install");
    const location = repo.read(".git/tgp-hooks/location");
    expect(commit(editor.write({ ".git/tgp-hooks/location": null }))).toMatchObject({ code: 0, stderr: mend });

    repo.done(repo.start("flow"), "edit");
    expect(commit(editor)).toMatchObject({ code: 1, stderr: mend });
    expect(push(editor, "work")).toMatchObject({ code: 1, stderr: mend });
    expect(commit(editor, "--no-verify").code).toBe(0);
    expect(commit(editor.write({ ".git/tgp-hooks/location": location })).stderr).toContain("failed its gates");
  });
});
