import { visibleLine } from '../common/visible';

export function fileName(path: string): string {
  return visibleLine(path.split(/[\\/]/).at(-1) ?? path);
}
