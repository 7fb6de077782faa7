/** The page's line to the extension, and the state that outlives the page. */

import { createBirpc } from 'birpc';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Host, PageEvents } from './protocol';

interface Saved {
  key: string;
  values: Record<string, unknown>;
}

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): Saved | undefined;
  setState(state: Saved): void;
};

const editor = acquireVsCodeApi();

/** Each event has one listener at a time. */
export const events: PageEvents = { onSnapshot() {}, onRows() {}, onSelect() {} };

export const host = createBirpc<Host, PageEvents>(events, {
  post: (message) => editor.postMessage(message),
  on: (listener) => window.addEventListener('message', (event) => listener(event.data)),
  // A call may wait for the user to answer a quick pick.
  timeout: -1,
});

let saved: Saved = editor.getState() ?? { key: '', values: {} };
let saving: ReturnType<typeof setTimeout> | undefined;

/** Forgets the saved state, unless it is for these logs. */
export function keepStateFor(key: string): void {
  if (saved.key !== key) saved = { key, values: {} };
}

/** State that survives hiding the view and reloading the window. */
export function useSaved<T>(name: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(name in saved.values ? (saved.values[name] as T) : initial);
  const save = (next: T) => {
    saved.values[name] = next;
    setValue(next);
    saving ??= setTimeout(() => {
      saving = undefined;
      editor.setState(saved);
    }, 30);
  };
  return [value, save];
}

/** The answer to a call, asked again when `version` changes. An answer about another `subject` is never shown. */
export function useAnswer<T>(
  ask: () => Promise<T | undefined>,
  subject: unknown,
  version: unknown,
  delayMs = 0,
): T | undefined {
  const [answer, setAnswer] = useState<{ subject: unknown; value: T | undefined }>();
  const wanted = useRef(subject);
  wanted.current = subject;
  useEffect(() => {
    const keep = (value: T | undefined) => wanted.current === subject && setAnswer({ subject, value });
    // The extension logs a failed call, and reports a dead engine in the snapshot.
    const timer = setTimeout(() => void ask().then(keep, () => {}), delayMs);
    return () => clearTimeout(timer);
  }, [subject, version]);
  return answer && answer.subject === subject ? answer.value : undefined;
}
