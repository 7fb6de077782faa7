import { expect, test, vi } from 'vitest';
import { Disposables } from '../../src/extension/disposables';

// The module exists only inside the editor.
vi.mock('vscode', () => ({}));

test('items are released once, in reverse order, and one that arrives late is released at once', () => {
  const released: string[] = [];
  const owner = new (class extends Disposables {
    add = (name: string) => this.own({ dispose: () => released.push(name) });
  })();
  owner.add('first');
  owner.add('second');
  owner.dispose();
  owner.add('late');
  expect(released).toEqual(['second', 'first', 'late']);
  owner.dispose();
  expect(released).toHaveLength(3);
});
