// A run, as it once finished, that might cover a path. The costly questions about it are asked once, and only if they come up.
import { editsSince, fromWorkdir } from "../../run/change.ts";
import type { Entry } from "../../run/events.ts";
import { markAt, RECHECK, type RunState } from "../../run/state.ts";
import { listed } from "../../run/text.ts";
import { matchGlobs } from "../../system/globs.ts";
import { CONFIG_PATH, type Rule } from "../../workflow/config-defaults.ts";
import type { Policy } from "../policy/policy.ts";
import { checkTrust, type Distrusted, ownersLacking, type Trusted } from "../policy/trust.ts";
import type { Range } from "../range.ts";
import type { RecordedRuling, RunRecord } from "../runs/records.ts";
import type { Contents, PathEdit } from "./contents.ts";
import type { RecordedEdits, TrunkView } from "./trunk-view.ts";

/** What the base demands of one change, and the means to measure it. */
export interface Requirements {
  policy: Policy;
  /** The trunk's earlier policies that this run may have followed. */
  earlier: (state: RunState) => Policy[];
  /** Whether CI can get the blob that a run started from, if this clone has it. */
  canFetch: (path: string, entry: Entry, state: RunState) => boolean;
  rules: (path: string) => Rule[];
  isProtected: (path: string) => boolean;
  range: Range;
  contents: Contents;
  trunkView: TrunkView;
  /** Set in the pre-push hook, whose hints differ. */
  pushedBy?: "person" | "agent";
}

export class Candidate {
  readonly id: string;
  readonly state: RunState;
  /** Undefined where its base is not in this clone. */
  readonly edits: RecordedEdits | undefined;
  private verdict: Trusted | Distrusted | undefined;
  private unapproved: Set<string> | undefined;

  constructor(
    readonly record: RunRecord,
    /** A commit of the change names it, or `--run` does. */
    readonly named: boolean,
    private readonly requirements: Requirements,
  ) {
    this.id = record.state.id;
    this.state = record.state;
    const edits = requirements.trunkView.editsOf(this.state.marks);
    this.edits = edits && requirements.policy.config.approvals === "signed" ? this.asSigned(edits) : edits;
  }

  trust(): Trusted | Distrusted {
    this.verdict ??= checkTrust(this.record, this.requirements.policy, () => this.requirements.earlier(this.state));
    return this.verdict;
  }

  reaches(path: string): boolean {
    const { scope } = this.state;
    return scope === "" || (scope !== null && path.startsWith(`${scope}/`));
  }

  /** Whether the base has held this edit at some time since the run started. */
  wasMerged(path: string, edit: PathEdit): boolean {
    return this.requirements.trunkView.hasMerged(path, edit, markAt(this.state.marks, 0).base);
  }

  /** Why it cannot cover the path, whatever the content. */
  objection(path: string): Distrusted | undefined {
    const trust = this.trustFor(path);
    if ("code" in trust) return trust;
    const rule = this.requirements
      .rules(path)
      .find(({ workflows }) => workflows?.every((id) => !trust.names.includes(id)));
    if (rule) {
      const reason = `followed workflow ${this.state.workflow.id}, where the base requires ${listed(rule.workflows ?? [])}.`;
      return { code: "WORKFLOW_UNTRUSTED", reason };
    }
    if (!this.requirements.isProtected(path)) return undefined;
    // A path that the trunk renamed is known to the record by its old name.
    const renamed = this.edits?.get(path)?.moved && this.editedSinceApproval().size > 0;
    if (renamed || this.editedSinceApproval().has(path)) {
      return { code: "APPROVAL_MISSING", reason: "has no person's approval of that content." };
    }
    const { config } = this.requirements.policy;
    const lacking = ownersLacking(config, path, this.record.rulings, (ruling) => this.wasShown(path, ruling));
    return lacking === undefined ? undefined : { code: "APPROVAL_MISSING", reason: `has ${lacking}.` };
  }

  /** Whether the person ruled on the path as the run left it. Marks that came after a signature are not believed. */
  private wasShown(path: string, { marks }: RecordedRuling): boolean {
    const { policy, trunkView, contents } = this.requirements;
    const final = this.edits?.get(path);
    const since = editsSince(this.state.marks, marks.length - 1);
    if (since.some((edit) => edit.path === path || final?.moved)) return false;
    if (policy.config.approvals !== "signed" || marks.length > this.state.approved_mark) return true;
    const shown = trunkView.editsOf(marks)?.get(path);
    return shown !== undefined && final !== undefined && contents.fit(shown, final) !== undefined;
  }

  /**
   * A run over an edit to the config starts with the new values, and the old ones may no longer work. If it could not
   * cover that edit, a wrong test command could never be fixed. A person's approval is what such a file rests on.
   */
  private trustFor(path: string): Trusted | Distrusted {
    const trust = this.trust();
    const { policy, isProtected } = this.requirements;
    const isPolicy = path.startsWith(".tgp/") && isProtected(path);
    if (!("code" in trust) || !isPolicy || !this.edits?.get(CONFIG_PATH)?.own) return trust;
    const own = { ...policy, config: { ...policy.config, ...this.state.config } };
    return checkTrust(this.record, own, () => []);
  }

  private editedSinceApproval(): Set<string> {
    this.unapproved ??= new Set(editsSince(this.state.marks, this.state.approved_mark).map(({ path }) => path));
    return this.unapproved;
  }

  /**
   * Whoever can push a run can add marks after a signature, and pass an edit off as a move of the trunk.
   * So wherever an approval is to stand for the finished work, the head is held to what was signed.
   */
  private asSigned(edits: RecordedEdits): RecordedEdits | undefined {
    const { marks, approved_mark, scope } = this.state;
    if (approved_mark === marks.length - 1) return edits;
    const holds = this.record.rulings
      .filter(({ kind, task }) => kind === "approved" || task === RECHECK)
      .flatMap(({ gates }) => gates.filter(({ type }) => type === "manual"))
      .map(({ hold }) => (typeof hold === "boolean" ? () => hold : matchGlobs(hold)));
    const isBound = (path: string): boolean =>
      holds.some((matches) => matches(fromWorkdir(scope, path))) ||
      (approved_mark > 0 && this.requirements.isProtected(path) && !this.editedSinceApproval().has(path));
    const signed = this.requirements.trunkView.editsOf(marks.slice(0, approved_mark + 1));
    if (!signed) return undefined;
    const kept = [...edits].filter(([path, { own }]) => !own || !isBound(path));
    return new Map([...kept, ...[...signed].filter(([path, { own }]) => own && isBound(path))]);
  }
}
