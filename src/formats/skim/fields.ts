import type { JsonObject } from '../../common/json';

/** What a format needs of its records. A path is keys joined by dots. */
export interface NeededFields {
  /** The fields that tell kinds of record apart. `fields` may look at these values, and at which keys there are. */
  readonly kinds: readonly string[];
  /**
   * Text that every line with usage has, so that no such line is taken for another kind. Lines are searched for it,
   * which is quickest if it is short and starts with a rare character.
   */
  readonly usageMark: string;
  /** The other fields that the reader uses in such a record; `undefined` to have the record parsed whole. */
  fields(record: JsonObject): readonly string[] | undefined;
}

type FirstKey<Path> = Path extends `${infer Key}.${string}` ? Key : Path;
type PathsUnder<Path, Key extends string> = Path extends `${Key}.${infer Rest}` ? Rest : never;

/** A record with only the fields in these lists of paths. Reading a field that is not listed does not compile. */
export type Skimmed<Lists extends readonly string[]> = WithPaths<Lists[number]>;

type WithPaths<Path extends string> = {
  readonly [Key in FirstKey<Path>]?: Key extends Path ? unknown : WithPaths<PathsUnder<Path, Key>> | null;
};
