// The copy that a cross-check runs in. It is made when it is first needed, and is made ready before each run.
import { join } from "node:path";
import { programFor } from "../../system/shells.ts";
import { withTempFolder } from "../../system/temp-folder.ts";
import type { Version } from "../change/change.ts";
import { Carried } from "../copy/carried.ts";
import { Copy } from "../copy/copy.ts";
import { fetchPackages } from "../copy/packages.ts";
import type { Project } from "../request.ts";
import { execute, type Ran, type Site } from "./execute.ts";
import type { Preparation } from "./preparations.ts";

export interface Readiness extends Pick<Version, "tree" | "hasOldPackages"> {
  preparation: Preparation;
  /** When the worktree's run began. What that wrote is left out. */
  since: number;
  /** The run is short, and can be made again. So it need not wait for the search for packages that an earlier run changed. */
  isRepeatable: boolean;
}

export class PreparedCopy {
  private fetching: ReturnType<typeof fetchPackages>;
  private surveyed: Carried | undefined;
  private made: Copy | undefined;
  private hasOldPackages = false;
  private arePackagesWritten = false;
  private checkLater = false;

  constructor(
    private readonly project: Project,
    private readonly onOutput: Site["onOutput"],
  ) {}

  /** What the worktree holds besides its snapshot. It is known without a copy, which many checks never need. */
  get carried(): Carried {
    this.surveyed ??= new Carried(this.project.repo, this.project.tree);
    return this.surveyed;
  }

  get copy(): Copy {
    this.made ??= new Copy(this.project.repo, this.project, this.carried);
    return this.made;
  }

  /** Begins the slowest part of making the copy, so that it can go on while the tests run in the worktree. */
  begin(): void {
    this.fetching = fetchPackages(this.project.repo, this.project.signal);
  }

  /** Gives the run of the script that failed, if one did. */
  async prepare({ tree, hasOldPackages, preparation, since, isRepeatable }: Readiness): Promise<Ran | undefined> {
    const { copy, project } = this;
    await this.fetching?.done;
    const keepsPackages = hasOldPackages && this.hasOldPackages;
    const install = hasOldPackages && !keepsPackages ? project.settings.commands.setup : undefined;
    const scripts = new Set([install, preparation.build].flatMap((script) => script || []));
    this.checkLater =
      isRepeatable && scripts.size === 0 && !keepsPackages && !this.arePackagesWritten && process.platform !== "win32";
    if (!this.checkLater && !keepsPackages) await this.checkPackages();
    copy.hold(tree, { withoutOutputsSince: preparation.carries ? undefined : since, keepsPackages });
    this.hasOldPackages = false;
    for (const script of scripts) {
      const ran = await this.runScript(script);
      if (ran.ending !== "passed") return { ...ran, output: ran.output.replaceAll(`${copy.root}/`, "") };
    }
    this.hasOldPackages = hasOldPackages === true;
    return undefined;
  }

  /** To be asked as a run begins. If it gives false, that run counts for nothing. */
  async wasReady(): Promise<boolean> {
    const isOpen = this.checkLater;
    this.checkLater = false;
    return !isOpen || this.checkPackages();
  }

  async remove(): Promise<void> {
    await this.fetching?.stop();
    this.made?.remove();
  }

  private async checkPackages(): Promise<boolean> {
    const areUntouched = await this.copy.packages.areUntouched();
    this.arePackagesWritten ||= !areUntouched;
    return areUntouched;
  }

  private runScript(script: string): Promise<Ran> {
    const { copy, project, onOutput } = this;
    const env = copy.env(script, { installs: script === project.settings.commands.setup });
    return withTempFolder("setup", (folder) => {
      const site = { cwd: join(copy.root, project.scope), env, folder, signal: project.signal, onOutput };
      const program = programFor(copy.relocated(script), undefined, env, folder);
      return execute(program, site, { totalMs: project.command.timeoutS * 1000 });
    });
  }
}
