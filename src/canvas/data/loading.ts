// Hooks for data that arrives later.
import { useEffect, useState } from "preact/hooks";
import { type ApiProblem, type Listener, problemOf, RETRY_MS, serverAnswers } from "./api.ts";

export interface Loaded<Data> {
  data?: Data;
  problem?: ApiProblem;
  /** False while this is still the answer for an earlier key. */
  fresh?: boolean;
}

/** Follows anew when `key` changes. The last data stays on show through a problem. */
export function useFollowed<Data>(key: string, follow: (listener: Listener<Data>) => () => void): Loaded<Data> {
  const [loaded, setLoaded] = useState<Loaded<Data> & { key?: string }>({});
  useEffect(
    () =>
      follow({
        data: (data) => setLoaded({ key, data }),
        problem: (problem) => setLoaded((before) => ({ ...before, problem })),
      }),
    [key],
  );
  return { ...loaded, fresh: loaded.key === key };
}

/** Loads anew when `key` changes. Until then it gives the earlier data. */
export function useLoaded<Data>(key: string, load: () => Promise<Data>): Loaded<Data> {
  const [loaded, setLoaded] = useState<Loaded<Data> & { key?: string }>({});
  useEffect(() => {
    let wanted = true;
    const attempt = async (): Promise<void> => {
      const outcome: Loaded<Data> = await load().then(
        (data) => ({ data }),
        (error) => ({ problem: problemOf(error) }),
      );
      if (wanted) setLoaded({ key, ...outcome });
      if (outcome.problem?.code === "OFFLINE") setTimeout(() => wanted && attempt(), RETRY_MS);
    };
    void attempt();
    return () => {
      wanted = false;
    };
  }, [key]);
  return { ...loaded, fresh: loaded.key === key };
}

export interface Action {
  busy: boolean;
  problem?: ApiProblem;
  /** Gives whether it succeeded. */
  run: (action: () => Promise<unknown>) => Promise<boolean>;
}

/** A problem is shown only while it is true: until `about` changes, or until a server that was away answers again. */
export function useAction(about = ""): Action {
  const [{ busy, problem, of }, setStanding] = useState<Omit<Action, "run"> & { of?: string }>({ busy: false });
  const run: Action["run"] = async (action) => {
    setStanding({ busy: true });
    const problem = await action().then(() => undefined, problemOf);
    setStanding({ busy: false, problem, of: about });
    return !problem;
  };
  const isPast = of !== about;
  useEffect(() => {
    const drop = (): void => setStanding((now) => (now.problem === problem ? { busy: now.busy } : now));
    if (problem && isPast) drop();
    if (problem?.code !== "OFFLINE") return undefined;
    const timer = setInterval(async () => (await serverAnswers()) && drop(), 2 * RETRY_MS);
    return () => clearInterval(timer);
  }, [problem, isPast]);
  return { busy, problem: isPast ? undefined : problem, run };
}

/** The time, read again every `ms`; with 0, only once. */
export function useNow(ms: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (ms === 0) return undefined;
    const timer = setInterval(() => setNow(Date.now()), ms);
    return () => clearInterval(timer);
  }, [ms]);
  return now;
}
