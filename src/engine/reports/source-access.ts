import type { Problem } from '../../analysis/results';
import type { Blame } from '../../source/types';
import type { Workspace } from '../../source/workspace';
import type { Section, SentSource } from '../api';
import type { BlamedFault, Lenses } from '../lenses';
import type { Traffic } from '../traffic';
import { ProblemBlames } from './problem-blames';

const MARKED_PROBLEMS = 40;

/** The engine's way to the source layer. That layer loads on first use, as a plain report never needs it. */
export class SourceAccess {
  private roots: string[] = [];
  private readonly buffers = new Map<string, string>();
  private isTrusted = false;
  private current: Workspace | undefined;
  private lenses: Lenses | undefined;
  blames = this.newBlames();

  constructor(
    private readonly traffic: Traffic,
    private readonly onAcceptanceChange: () => void,
  ) {}

  get hasRoots(): boolean {
    return this.roots.length > 0;
  }

  setRoots(roots: string[], isTrusted: boolean): void {
    this.roots = roots;
    this.isTrusted = isTrusted;
    this.changed(undefined);
  }

  /** Other logs are open, so the problems are other problems. */
  forgetBlames(): void {
    this.blames = this.newBlames();
    this.lenses = undefined;
  }

  setBuffer(path: string, text: string | undefined): void {
    if (text === undefined) this.buffers.delete(path);
    else this.buffers.set(path, text);
    this.current?.setBuffer(path, text);
    this.blames.sourceEdited();
  }

  /** With no paths, any file may have changed. */
  changed(paths: string[] | undefined): void {
    if (paths) this.current?.changed(paths);
    else this.current = undefined;
    this.blames.sourceSaved();
  }

  async workspace(): Promise<Workspace> {
    const { Workspace } = await import('../../source/workspace');
    if (!this.current) {
      this.current = new Workspace(this.roots, (path) => this.traffic.isLog(path), this.isTrusted);
      this.lenses = undefined;
      for (const [path, text] of this.buffers) this.current.setBuffer(path, text);
    }
    return this.current;
  }

  async blame(turn: number, problem?: string): Promise<Blame> {
    return (await import('../blame')).blameTurn(await this.workspace(), this.traffic, turn, problem);
  }

  /** The prompt sections of a file. The costliest of these problems that still break the cache are marked on them. */
  async sections(path: string, problems: Problem[], sent?: SentSource): Promise<Section[]> {
    const { blames } = this;
    const [{ Lenses }, workspace] = [await import('../lenses'), await this.workspace()];
    const faults: BlamedFault[] = [];
    const breaks = ({ severity, stoppedFor, requests }: Problem) =>
      severity === 'fault' && stoppedFor === undefined && requests > 0;
    for (const problem of problems.filter(breaks).slice(0, MARKED_PROBLEMS))
      faults.push({ problem, ...(await blames.last(problem)) });
    return (this.lenses ??= new Lenses(workspace, this.traffic)).sections(path, faults, sent);
  }

  sentSource(path: string): SentSource | undefined {
    return this.lenses?.sentSource(path);
  }

  private newBlames(): ProblemBlames {
    const find = async ({ example, id }: Problem) => {
      const [workspace, blame] = [await this.workspace(), await this.blame(example, id)];
      return { blame, texts: new Map(blame.sources.map(({ path }) => [path, workspace.text(path) ?? ''])) };
    };
    return new ProblemBlames(find, () => this.onAcceptanceChange());
  }
}
