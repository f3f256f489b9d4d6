// A team at work on one remote: two clones with the hooks, branches and stacks, and a CI job that starts afresh each time.
import { rmSync } from "node:fs";
import { expect } from "vitest";
import { stringify } from "yaml";
import { done } from "../../src/app/agent/done.ts";
import { start } from "../../src/app/agent/start.ts";
import { verifyChange } from "../../src/app/checking/verify.ts";
import { approve } from "../../src/app/people/rulings.ts";
import type { Folder, Sandbox } from "./sandbox.ts";

export const FILES = ["a.txt", "b.txt", "dir/c d.txt"];
const TEXT = Array.from({ length: 200 }, (_, index) => `line ${index}\n`).join("");
const UNHOOKED = ["-c", "core.hooksPath=/dev/null"];

export interface Branch {
  name: string;
  clone: Folder;
  parent: Branch | undefined;
  /** The commit under its own first one. */
  fork: string;
  /** The lines that its work has written. */
  lines: { file: string; line: number }[];
}

function workflow(pattern: string): string {
  return stringify({ tasks: [{ id: "work", gates: [{ type: "result_matches", pattern }, "manual"] }] });
}

export class SimulatedTeam {
  readonly clones: Folder[];
  branches: Branch[] = [];
  private readonly remote: Folder;
  private readonly lead: Folder;
  private count = 0;
  private nextLine = 0;

  constructor(private readonly box: Sandbox) {
    const policy = {
      ".tgp/config.yaml": "commands: {}\n",
      ".tgp/workflows/work.yaml": workflow("."),
      ".tgp/workflows/signoff.yaml": workflow("."),
    };
    this.lead = box.repo({ ...policy, ...Object.fromEntries(FILES.map((file) => [file, `${file}\n${TEXT}`])) });
    this.remote = box.remoteFor(this.lead);
    this.clones = ["one", "two"].map((name) => box.clone(this.remote, name));
    for (const clone of this.clones) clone.tgp("hooks", "install");
  }

  async open(clone: Folder, parent: Branch | undefined, files: string[], named: boolean): Promise<Branch> {
    const home = parent?.clone ?? clone;
    const name = `branch-${this.count++}`;
    git(home, "fetch", "-q");
    git(home, "switch", "-q", "--no-track", "-c", name, parent?.name ?? "origin/main");
    const branch = { name, clone: home, parent, fork: home.git("rev-parse", "HEAD"), lines: [] };
    this.branches.push(branch);
    await this.work(branch, files, named);
    return branch;
  }

  /** One run, approved once, and its commit. */
  async work(branch: Branch, files: string[], named: boolean): Promise<void> {
    const clone = this.at(branch);
    const caller = { cwd: clone.dir, env: clone.env };
    const { run_id } = await start(caller, { template: "work" });
    for (const file of files) branch.lines.push(this.edit(clone, file));
    await done(caller, { run_id, task_id: "work", result: "did it" });
    expect((await approve(caller, { run_id, task_id: "work" })).state).toBe("done");
    git(clone, "commit", "-qam", named ? `Work\n\nTgp-Run: ${run_id}` : "Work");
  }

  /** Writes a line that is far enough from every other for all merges to be clean, or the given one again. */
  edit(clone: Folder, file: string, line = 1 + ((this.nextLine++ * 37) % 66) * 3) {
    clone.write({
      [file]: clone
        .read(file)
        .split("\n")
        .with(line, `edit ${this.count++}`)
        .join("\n"),
    });
    return { file, line };
  }

  onTrunk(change: string | "workflow" | ((lead: Folder) => void)): void {
    const { lead } = this;
    git(lead, "fetch", "-q");
    git(lead, "switch", "-qC", "main", "origin/main");
    if (typeof change === "function") change(lead);
    else if (change === "workflow") lead.write({ ".tgp/workflows/work.yaml": workflow(`.|${this.count++}`) });
    else this.edit(lead, change);
    git(lead, "commit", "-qam", "Trunk", "--allow-empty");
    git(lead, "push", "-q", "origin", "main");
  }

  /** Puts the branch's own commits on its parent's tip, or the trunk's. */
  rebase(branch: Branch): void {
    const clone = this.at(branch);
    git(clone, "fetch", "-q");
    const onto = clone.git("rev-parse", branch.parent?.name ?? "origin/main");
    git(clone, "rebase", "-q", "--onto", onto, branch.fork);
    branch.fork = onto;
  }

  childrenOf(branch: Branch): Branch[] {
    return this.branches.filter(({ parent }) => parent === branch);
  }

  at({ clone, name }: Branch): Folder {
    git(clone, "switch", "-q", name);
    return clone;
  }

  /** Through the pre-push hook. */
  push({ clone, name }: Branch) {
    return clone.exec("git", ["push", "-qf", "origin", name]);
  }

  /** What CI says of a branch of the remote, in a clone that has nothing else. */
  async verdict(head: string, base = "main") {
    const ci = this.box.clone(this.remote, "ci", "--single-branch", "--no-checkout", "-b", head);
    try {
      return await verifyChange({ cwd: ci.dir, env: ci.env }, { base: `origin/${base}`, fetch: true });
    } finally {
      rmSync(ci.dir, { recursive: true });
    }
  }

  async expectGreen({ name, parent }: Branch): Promise<void> {
    for (const base of parent ? ["main", parent.name] : ["main"]) {
      expect((await this.verdict(name, base)).problems, `${name} into ${base}`).toEqual([]);
    }
  }
}

export function git(clone: Folder, ...args: string[]): string {
  return clone.git(...UNHOOKED, ...args);
}
