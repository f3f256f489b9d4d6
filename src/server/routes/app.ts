import { refusalOf } from "../../app/call/failures.ts";
import { listTemplates } from "../../app/project/templates.ts";
import { stats } from "../../app/reading/stats.ts";
import { agentsOffered } from "../../driver/background.ts";
import { TgpError } from "../../run/errors.ts";
import { listTips } from "../../store/refs.ts";
import { tgpHome } from "../../system/environment.ts";
import { count, type Exchange, type OnNode, readBody, stream } from "../http/exchange.ts";
import { assertOwnSite, assertToken, bearsToken, type Door } from "../http/guard.ts";
import { Hono } from "../http/hono.ts";
import { statusOf } from "../http/refusals.ts";
import { GROUPS, type ListQuery } from "../live/run-index.ts";
import type { Live } from "../live/streams.ts";
import { highlighterScript, renderPage } from "../views/page.ts";
import { addRunRoutes } from "./run.ts";
import { startBody, startOverHttp } from "./start.ts";

export interface ServerHandle {
  door: Door;
  /** Answers a challenge as only this repository's server can. */
  prove: (challenge: string) => string;
  stop: () => void;
}

export function routes(live: Live, { door, prove, stop }: ServerHandle): Hono<OnNode> {
  const { worktrees, index } = live;
  const { repo, env } = worktrees.own;
  const page = renderPage();
  const app = new Hono<OnNode>({ strict: false });

  app.use(({ env: { incoming, outgoing } }, next) => {
    outgoing.setHeader("Content-Security-Policy", page.policy).setHeader("X-Content-Type-Options", "nosniff");
    outgoing.setHeader("Referrer-Policy", "no-referrer").setHeader("Cache-Control", "no-store");
    assertOwnSite(incoming, door);
    return next();
  });
  app.on("GET", ["/", "/stats", "/r/:id"], (c) => c.html(page.html));
  app.get("/highlighter.js", (c) =>
    c.body(highlighterScript(), 200, { "Content-Type": "text/javascript; charset=utf-8" }),
  );
  app.get("/health", (c) => {
    const challenge = c.req.query("challenge");
    const isTrusted = bearsToken(c.req.header("Authorization"), door.token);
    const details = isTrusted ? { tgp_home: tgpHome(env), repository: repo.root, runs: listTips(repo).size } : {};
    return c.json({ ok: true, tgp: 1, proof: challenge && prove(challenge), ...details });
  });

  app.use((c, next) => {
    assertToken(c.env.incoming, door);
    return next();
  });
  app.get("/api/v1/templates", async (c) => c.json(await listTemplates(worktrees.callerFor())));
  app.get("/api/v1/stats", async (c) => {
    const { since, workflow } = c.req.query();
    const input = { since: since || undefined, template: workflow || undefined };
    return c.json(await stats(worktrees.callerFor(), input, count(c, "latest")));
  });
  app.get("/api/v1/runs", async (c) => {
    index.invalidateIfMoved();
    return c.json(await index.list(listQuery(c)));
  });
  app.get("/api/v1/runs/stream", (c) => stream(c, () => live.followList(listQuery(c), c.env.outgoing)));
  app.get("/api/v1/agents", async (c) => c.json(await agentsOffered(worktrees.callerFor())));
  app.post("/api/v1/runs", async (c) => {
    const started = await startOverHttp(worktrees.callerFor(), await readBody(c, startBody));
    live.changed();
    return c.json(started, 201);
  });
  addRunRoutes(app, live);
  app.post("/api/v1/shutdown", (c) => {
    c.env.outgoing.once("close", stop);
    return c.json({ ok: true });
  });

  app.all("*", () => {
    throw new TgpError("NOT_FOUND", "There is no such route.", "The routes are in docs/http-api.md.");
  });
  app.onError((error, c) => {
    if (statusOf(error) === 401) c.header("WWW-Authenticate", "Bearer");
    return c.json({ error: refusalOf(error, repo) }, statusOf(error));
  });
  return app;
}

function listQuery(c: Exchange): ListQuery {
  const { q = "", group: asked, all } = c.req.query();
  const group = GROUPS.find((name) => name === asked);
  if (asked && !group) throw new TgpError("USAGE", "There is no such group.", `Give one of ${GROUPS.join(", ")}.`);
  return { q, group, limit: all === undefined ? (count(c, "limit") ?? 50) : Number.MAX_SAFE_INTEGER };
}
