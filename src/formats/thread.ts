import { detached } from '../common/detached';
import { asArray, asObject } from '../common/json';
import type { Call } from '../providers/call';

const MAX_TITLE = 80;

/** One line of conversation in a log without prompts, and what the log has said of it since its last call. */
export class LoggedThread {
  private readonly settings = new Map<string, { now: unknown; lastSent: unknown }>();
  private conversation: string;
  private branches = 0;
  private compacted: true | undefined;
  private title: string | undefined;
  /** Whether the present branch has had a call. */
  started = false;

  constructor(
    private readonly id: string,
    private readonly side = false,
  ) {
    this.conversation = id;
  }

  /** The user's first words name the conversation. What an agent adds to them starts with a tag. */
  hear(content: unknown): void {
    if (this.started || this.title !== undefined) return;
    const texts = typeof content === 'string' ? [content] : asArray(content).map((part) => asObject(part)?.text);
    const words = texts.find((text) => typeof text === 'string' && /^\s*[^\s<]/.test(text));
    if (typeof words === 'string')
      this.title = detached(
        words
          .trim()
          .slice(0, MAX_TITLE)
          .replace(/[\uD800-\uDBFF]$/, ''),
      );
  }

  compact(): void {
    this.compacted = true;
  }

  /** After a rewind the next call does not continue the last, and must not be compared with it. */
  branch(): void {
    if (this.started) this.conversation = `${this.id}#${++this.branches + 1}`;
    this.started = false;
  }

  /** A setting that is part of the cache key. A line that does not give it leaves it as it was. */
  set(setting: string, value: unknown): void {
    if (value == null) return;
    const known = this.settings.get(setting);
    if (known) known.now = value;
    else this.settings.set(setting, { now: value, lastSent: value });
  }

  /** Fills in what is known of the next call. */
  next(call: Call): Call {
    call.conversation = this.conversation;
    call.side = this.side;
    call.compacted = this.started ? this.compacted : undefined;
    call.changedSetting = undefined;
    for (const [name, setting] of this.settings) {
      if (this.started && setting.now !== setting.lastSent) call.changedSetting = name;
      setting.lastSent = setting.now;
    }
    call.title = this.title;
    this.compacted = this.title = undefined;
    this.started = true;
    return call;
  }
}
