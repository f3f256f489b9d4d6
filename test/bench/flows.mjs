export const FILE = "src/m0/d0/f0.txt";

/** A workflow of this many one-task stages, each with the same gate. */
export function steps(count, gate = { type: "file_exists", path: FILE }) {
  const task = (n) => ({ id: `t${n}`, title: `Step ${n}`, description: `Do step ${n} of the work.`, gates: [gate] });
  return { tasks: Array.from({ length: count }, (_, n) => task(n + 1)) };
}

/** Gives the arguments of `done` for each next task, after an edit such as an agent would have made. */
export function reporter(bench, repo, run, first = 1) {
  let task = first;
  return () => {
    bench.write(repo, { [FILE]: `edit ${task}\n` });
    return ["done", run, `t${task++}`, "--result", "Did it."];
  };
}
