import type { LogFile } from '../log/types';
import { RecordOrigin } from './origin';
import { PlaceList } from './place-list';
import type { Format, Origin } from './types';

/** Origins by index. Each is kept as a few numbers, and made again when it is asked for. */
export class OriginList {
  /** A place's tag is an index into `sources`. */
  private readonly places = new PlaceList();
  private readonly sources: { file: LogFile; format: Format; part: number }[] = [];

  /** Replaces an origin, or adds the next. */
  set(index: number, origin: Origin): void {
    const { file, source: format, place, part } = origin as RecordOrigin;
    const last = this.sources.at(-1);
    if (last?.file !== file || last.format !== format || last.part !== part) this.sources.push({ file, format, part });
    this.places.set(index, place, this.sources.length - 1);
  }

  get(index: number): Origin {
    const { file, format, part } = this.sources[this.places.tagAt(index)] as OriginList['sources'][number];
    return new RecordOrigin(file, format, this.places.placeAt(index), part);
  }
}
