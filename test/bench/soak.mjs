// npm run soak [-- kills [seed]]
import { killAtRandom } from "../support/kills.mjs";
import { Bench } from "./bench.mjs";

const [rounds = 1000, seed = Date.now() % 2 ** 31] = process.argv.slice(2).map(Number);
const bench = await Bench.open();
try {
  const killed = await killAtRandom({ cwd: bench.repo(200), scratch: bench.dir, env: bench.env, rounds, seed });
  console.log(`${rounds} kills with seed ${seed}; nothing acknowledged was lost.`, killed);
} finally {
  bench.close();
}
