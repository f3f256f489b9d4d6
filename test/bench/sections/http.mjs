import { text } from "node:stream/consumers";
import { reporter, steps } from "../flows.mjs";
import { withServer } from "../server.mjs";

export const title = "requests to a running server, each on a new connection";

export default async function (bench) {
  const repo = bench.repo(200);
  const begin = (definition) => bench.tgp(repo, "start", bench.workflow(definition)).run_id;
  const [short, long, approvals] = [steps(12), steps(1300), steps(100, "manual")].map(begin);
  bench.seed.advance(repo, bench.env, long, 1000);
  const report = reporter(bench, repo, approvals);

  await withServer(bench, repo, async (server) => {
    const get = (name, path) =>
      bench.compare(`GET ${name}`, { act: async () => text(await server.get(`/api/v1/${path}`)) });
    const post = async (path, body) => text(await server.post(`/api/v1/${path}`, body));
    await get("templates", "templates");
    await get("runs", "runs");
    await get("snapshot, 12 tasks", `runs/${short}`);
    await get("snapshot, 1,300 tasks and 5,000 events", `runs/${long}`);
    await get("agent view, 12 tasks", `runs/${short}/agent`);
    await bench.compare("POST approve", {
      before() {
        bench.tgp(repo, "next", approvals);
        return bench.tgp(repo, ...report()).report.task_id;
      },
      act: (task) => post(`runs/${approvals}/tasks/${task}/approve`),
    });
    await get("diff, one file", `runs/${approvals}/diff`);
    await bench.compare("POST pause and resume", {
      before: (round) => (round % 2 ? "resume" : "pause"),
      act: (control) => post(`runs/${short}/${control}`),
    });
    await bench.compare("POST runs", { act: () => post("runs", { template: "dummy-12" }) });
  });
}
