// Kills writing commands at random moments, and checks after each that nothing acknowledged is lost.
// The tests do a few rounds; `npm run soak` does a thousand.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const TGP = resolve(import.meta.dirname, "../../bin/tgp.js");
const SAID = { type: "result_matches", pattern: "^ok" };
const WORKFLOW = {
  id: "soak",
  settings: { max_attempts: 2 },
  tasks: [
    { id: "edit", gates: [SAID] },
    { id: "slow", gates: [{ type: "command", run: "true" }, SAID] },
    { id: "optional", skippable: true, gates: [SAID] },
    { id: "ask", gates: [SAID, "manual"] },
  ],
};

/** Gives, for each command, how often it was cut short. `cwd` is a repository; `scratch` a folder outside it. */
export async function killAtRandom({ cwd, scratch, env, rounds, seed }) {
  let bits = seed;
  const random = () => {
    bits = (Math.imul(bits, 1664525) + 1013904223) >>> 0;
    return bits / 2 ** 32;
  };
  const run = (program, ...args) => spawnSync(program, args, { cwd, env, encoding: "utf8" });
  const tgp = (...args) => JSON.parse(run(process.execPath, TGP, ...args).stdout);
  const file = join(scratch, "soak.yaml");
  writeFileSync(file, JSON.stringify(WORKFLOW));
  const killed = {};
  const lasts = {};
  let envelope = tgp("start", file);

  for (let round = 0; round < rounds; ) {
    const { run_id } = envelope;
    const args = choose(envelope, random, file);
    if (random() < 0.3) writeFileSync(join(cwd, "work.txt"), `${bits}\n`);
    const tip = run("git", "rev-parse", `refs/tgp/runs/${run_id}`).stdout.trim();
    lasts[args[0]] ??= 100;
    const began = performance.now();
    const reply = await runAndKill(args, { cwd, env }, random() * 1.2 * lasts[args[0]]);
    if (reply) lasts[args[0]] = performance.now() - began;
    else {
      // On a machine that has become busier, no call would otherwise get to its end.
      lasts[args[0]] *= 1.15;
      killed[args[0]] = (killed[args[0]] ?? 0) + 1;
      round++;
    }

    const context = `${args.join(" ")} in round ${round} of seed ${seed}`;
    envelope = tgp("next", reply?.run_id ?? run_id);
    assert.equal(envelope.error, undefined, `${context}: ${JSON.stringify(envelope.error)}`);
    assert.equal(reply?.error, undefined, `${context}: ${JSON.stringify(reply?.error)}`);
    assert.equal(run("git", "merge-base", "--is-ancestor", tip, `refs/tgp/runs/${run_id}`).status, 0, context);
    if (reply) assert.deepEqual(envelope.progress, reply.progress, context);
    if (!reply && (round % 50 === 0 || round === rounds)) {
      const fsck = run("git", "fsck", "--strict", "--no-dangling");
      assert.equal(fsck.status, 0, fsck.stderr);
    }
  }
  // A cold read checks every step of every run.
  run("rm", "-rf", ".git/tgp");
  assert.equal(tgp("runs").warnings, undefined);
  return killed;
}

function choose({ run_id, state, tasks: [task] }, random, file) {
  const pick = (...options) => options[Math.floor(random() * options.length)];
  const target = [run_id, task?.task_id];
  if (state === "aborted") return ["start", file];
  if (state === "done") return pick(["start", file], ["recheck", run_id]);
  if (state === "paused") return ["resume", run_id];
  if (state === "blocked") return pick(["retry", ...target], ["skip", ...target, "--override", "--reason", "x"]);
  if (state === "awaiting_approval") return [pick("approve", "approve", "reject"), ...target];
  if (task.skippable && random() < 0.5) return ["skip", ...target, "--reason", "x"];
  if (random() < 0.65) return ["done", ...target, "--result", pick("ok", "ok", "ok", "bad")];
  const rare = pick(["release", run_id], ["abort", run_id]);
  return pick(["heartbeat", ...target], ["fail", ...target, "--error", "x"], ["pause", run_id], rare);
}

/** Kills git along with tgp, as a harness that ends a process group does. Gives the reply if one was printed. */
function runAndKill(args, options, delay) {
  const child = spawn(process.execPath, [TGP, ...args], {
    ...options,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
  });
  const timer = setTimeout(() => process.kill(-child.pid, "SIGKILL"), delay);
  child.on("exit", () => clearTimeout(timer));
  return new Promise((done) => child.on("close", () => done(output.endsWith("}\n") ? JSON.parse(output) : undefined)));
}
