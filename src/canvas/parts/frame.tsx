// What surrounds both pages: the top bar, and what is shown when there is nothing else to show.
import type { ComponentChildren, RenderableProps } from "preact";

import { useEffect } from "preact/hooks";
import { type ApiProblem, ROUTE } from "../data/api.ts";
import { recall, remember } from "../data/storage.ts";
import { Button, Snippet } from "./controls.tsx";
import { Icon } from "./icon.tsx";

const THEME_KEY = "tgp.theme";
const root = document.documentElement;
root.dataset.theme = recall(THEME_KEY) ?? "";

function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  // A switch back to the system's theme follows the system again.
  root.dataset.theme = next === system ? "" : next;
  remember(THEME_KEY, root.dataset.theme);
}

interface FrameProps {
  title: string;
  /** The page's place below the run list. */
  crumb?: string;
  exported?: boolean;
  problem?: ApiProblem;
  /** False until the first data has come. */
  ready: boolean;
}

export function Frame({
  title,
  crumb,
  exported,
  problem,
  ready,
  children,
}: RenderableProps<FrameProps>): ComponentChildren {
  useEffect(() => {
    document.title = `${title} · tgp`;
  }, [title]);
  const isShut = problem && (!ready || problem.code !== "OFFLINE");
  const connection = (): string => {
    if (exported) return "Read-only export";
    if (!problem) return "Live";
    return isShut ? "Not connected" : "Reconnecting";
  };
  return (
    <>
      <header class="bar across">
        <span class="brand across">
          <Icon name="check" />
          tgp
        </span>
        <nav aria-label="Pages">
          {!exported && <a href={`${ROUTE.base}/`}>Runs</a>}
          {crumb && <code class="clipped">{crumb}</code>}
          {!exported && (
            <a class="to-stats" href={`${ROUTE.base}/stats`} aria-current={ROUTE.isStats && "page"}>
              Statistics
            </a>
          )}
        </nav>
        <span class={`link note ${exported || problem ? "plain" : "done"}`} role="status">
          {(ready || problem) && connection()}
        </span>
        <Button class="quiet square" aria-label="Switch between light and dark" icon="theme" onClick={switchTheme} />
      </header>
      {isShut ? <Shut problem={problem} /> : children}
    </>
  );
}

function Shut({ problem }: { problem: ApiProblem }): ComponentChildren {
  const { code, hint } = problem;
  const open = `tgp open${/^[\w-]+$/.test(ROUTE.runId ?? "") ? ` ${ROUTE.runId}` : ""}`;
  const [heading, advice] = wordsFor(problem);
  return (
    <main class="empty shut">
      <Icon name={code === "UNAUTHORIZED" ? "lock" : "search"} />
      <h1>{heading}</h1>
      <p>{advice}</p>
      {advice !== hint && <Snippet text={open} label="Copy the command" />}
    </main>
  );
}

function wordsFor({ code, message, hint }: ApiProblem): [heading: string, advice: string] {
  if (code === "UNAUTHORIZED") {
    return ["Sign in from your terminal", "This browser has no token for the canvas. In your repository, run:"];
  }
  if (code === "RUN_NOT_FOUND") {
    return [message, "Each repository has a canvas of its own. In the one that has the run:"];
  }
  return [message, hint];
}
