// Small controls that every page uses.
import type { ComponentChildren, ComponentProps, RenderableProps } from "preact";

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../data/loading.ts";
import { Refused } from "./blocks.tsx";
import { Icon, type IconName } from "./icon.tsx";

/** As in narrow.css. */
export const NARROW = "(width <= 860px) or (height <= 520px)";

type ButtonProps = ComponentProps<"button"> & { icon?: IconName; text?: string };

export function Button({ icon, text, children, ...attributes }: ButtonProps): ComponentChildren {
  return (
    <button type="button" {...attributes}>
      {icon && <Icon name={icon} />}
      {text}
      {children}
    </button>
  );
}

export function CopyButton({ text, label, icon }: { text: string; label: string; icon: IconName }): ComponentChildren {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
    } catch {
      // A page from another host over plain HTTP has no clipboard.
      prompt(label, text);
    }
  }
  return (
    <Button
      class={icon === "copy" ? "quiet square" : undefined}
      title={label}
      icon={copied ? "check" : icon}
      onClick={copy}
    >
      <span class={icon === "copy" ? "unseen" : "wide-only"} aria-live="polite">
        {copied ? "Copied" : label}
      </span>
    </Button>
  );
}

export function Snippet({ text, label }: { text: string; label: string }): ComponentChildren {
  return (
    <div class="snippet">
      <code>{text}</code>
      <CopyButton text={text} label={label} icon="copy" />
    </div>
  );
}

interface DialogProps {
  title: string;
  /** The words on the button that does it. */
  confirm: string;
  dismiss?: string;
  danger?: boolean;
  wide?: boolean;
  /** Why it cannot be confirmed yet. */
  lacks?: string;
  /** Given the form's fields by name. The dialog stays, and says why, if this fails. */
  onConfirm: (fields: Record<string, string>) => Promise<unknown>;
  onClose: () => void;
}

export function Dialog(props: RenderableProps<DialogProps>): ComponentChildren {
  const { title, confirm, dismiss = "Cancel", danger, wide, lacks, onConfirm, onClose, children } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const { busy, problem, run } = useAction();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  async function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }): Promise<void> {
    event.preventDefault();
    const fields = Object.fromEntries(
      [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value)]),
    );
    const succeeded = await run(() => onConfirm(fields));
    // Its owner may be about to put another dialog in its place, which closing this one would take away.
    if (succeeded) setTimeout(close);
  }
  return (
    <dialog ref={dialog} class={wide ? "wide" : undefined} aria-labelledby="dialog-title" onClose={onClose}>
      <form onSubmit={submit}>
        <h2 id="dialog-title">{title}</h2>
        {children}
        <Refused problem={problem} />
        <div class="buttons">
          {lacks && <span class="muted">{lacks}</span>}
          <Button text={dismiss} onClick={close} />
          <button
            type="submit"
            class={danger ? "solid failed" : "solid"}
            disabled={busy || Boolean(lacks)}
            onClick={(click) => click.detail > 1 && click.preventDefault()}
          >
            {confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}

interface SwitchProps<Value> {
  label: string;
  value: Value;
  options: [Value, ComponentChildren][];
  onChange: (value: Value) => void;
  class?: string;
}

export function Switch<Value>(props: SwitchProps<Value>): ComponentChildren {
  const { label, value, options, onChange, class: kind = "switch" } = props;
  return (
    <fieldset class={kind} aria-label={label}>
      {options.map(([option, words]) => (
        <Button key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {words}
        </Button>
      ))}
    </fieldset>
  );
}

export function Field(props: RenderableProps<{ name: string; optional?: boolean }>): ComponentChildren {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is its child
    <label>
      <span>
        {props.name} {props.optional && <span class="muted">optional</span>}
      </span>
      {props.children}
    </label>
  );
}

/** The second half of a double click would land on whatever the first has put in the button's place. */
export function onSingleClick(act: () => unknown): (click: MouseEvent) => void {
  return ({ detail }) => void (detail > 1 || act());
}

/**
 * `handle` is given each key that is pressed outside a field, and says whether it used it.
 * While a dialog is open, only an `owner` inside it hears keys.
 */
export function useKeys(handle: (event: KeyboardEvent) => boolean, owner?: { current: Element | null }): void {
  const latest = useRef(handle);
  latest.current = handle;
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => {
      if (event.target instanceof Element && event.target.closest("input, textarea, select")) return;
      if (document.querySelector("dialog[open]")?.contains(owner?.current ?? null) === false) return;
      if (latest.current(event)) event.preventDefault();
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
