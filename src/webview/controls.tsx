import type { ComponentChildren } from 'preact';
import { host } from './connection';
import type { Action } from './protocol';

export function Icon({ name }: { name: string }) {
  return <span class={`codicon codicon-${name}`} aria-hidden="true" />;
}

export function IconButton(props: { icon: string; label: string; disabled?: boolean; onClick(this: void): unknown }) {
  const { icon, label, ...rest } = props;
  return (
    <button type="button" class="icon-button" title={label} aria-label={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

export function Link(props: {
  class?: string;
  title?: string;
  onClick(this: void): unknown;
  children: ComponentChildren;
}) {
  return <button type="button" class="link" {...props} />;
}

export function ActionLink({ action, children }: { action: Action; children: ComponentChildren }) {
  return <Link onClick={() => host.run(action)}>{children}</Link>;
}

/** A choice of one among a few, all in sight. */
export function Switch<T extends string>(props: {
  label: string;
  value: T;
  options: { value: T; label: string; disabled?: boolean }[];
  onChange(value: T): void;
}) {
  return (
    <div class="switch" role="group" aria-label={props.label}>
      {props.options.map(({ value, label, disabled }) => (
        <button
          type="button"
          key={value}
          aria-pressed={value === props.value}
          disabled={disabled}
          onClick={() => props.onChange(value)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

/** A sentence with an icon in its margin. Without a sentence there is nothing. */
export function Aside({ icon, text, title }: { icon: string; text: ComponentChildren; title?: string }) {
  if (!text) return null;
  return (
    <p class="aside" title={title}>
      <Icon name={icon} />
      <span>{text}</span>
    </p>
  );
}

/** What each swatch means, by its class. An entry with no words is left out. Where room is short, `brief` is used. */
export function Key(props: { label: string; entries: Record<string, string | false>; brief?: Record<string, string> }) {
  return (
    <ul class="legend" aria-label={props.label}>
      {Object.entries(props.entries).map(
        ([kind, words]) =>
          words && (
            <li key={kind} title={words}>
              <i class={`swatch ${kind}`} /> <span class="full">{words}</span>
              <span class="brief">{props.brief?.[kind] ?? words}</span>
            </li>
          ),
      )}
    </ul>
  );
}
