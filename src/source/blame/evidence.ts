/** A place wins by the sum of its evidence. Every kind of evidence has a name and a weight here. */

import type { CodePlace } from '../document';
import type { TraceStep } from '../flow/step';
import type { Reason, Source } from '../types';
import type { Option } from './frameworks';

/** test/accuracy and test/source/programs.test.ts hold these to labelled cases. */
export const WEIGHTS = {
  // The prompt's text around the change is a template's text.
  exactText: 30,
  closeText: 18,
  distantText: 6,
  /** The code puts a helper's changed text into the prompt, so the text can be moved from here. */
  joinsText: 16.5,
  /** The template has a rival that fits the text better. */
  outranked: -1,
  /** The template wrote text that came, went or moved. Other code may have done that to the text. */
  movedText: 9,
  /** The code writes text that only the later request has there, such as a stub. */
  newText: 14,
  newMark: 5,

  // A framework's option is known to have this effect.
  option: 20,
  optionWithItsText: 40,
  /** The framework does this by default, and the line only turns the feature on. */
  optionDefault: 12,
  /** The option has this effect only now and then. */
  optionSeldom: -3,

  // The number in a window is that of the request's messages, or is far beyond the request.
  limitFits: 2,
  limitUnreached: -8,

  // The code does what the change shows.
  typicalEffect: 9,
  possibleEffect: 6,
  rareEffect: 3,
  /** The line gives the request's field its value. */
  setsField: 6,
  /** What the code does to an item depends on the item's age or position, so an old item changes. */
  dependsOnPosition: 4,
  /** Which tools the code takes depends on how far the conversation has come. */
  dependsOnState: 3,
  /** The code names the value, the tool or the kind of block that changed. */
  namesChange: 4,
  /** The code, or its function, is named for the history or the tools, or for shortening them. */
  namesSubject: 1.5,
  /** The code works on another level than the change, as a cut of a string does when items were dropped. */
  otherLevel: -7,
  /** The code shapes an item before the history keeps it, and so runs only once for that item. */
  runsOnce: -4,
  /** The code is for another kind of block than the one that changed. */
  otherBlock: -5,
  /** The code adds the text that came or went to the history. */
  addsText: 17,
  /** The code is the first to choose, order or rewrite a constant that is at the change. A constant cannot vary by itself. */
  handlesText: 15,
  /** The function makes the tool that came or went, or gets it from a function that does. */
  holdsTool: 9,
  /** The code tests for the text that went. */
  testsText: 8,
  /** The code gives its items to the template whose lines changed places. */
  feedsText: 8,
  /** The program wrote the text that went, and this code has nothing to do with that text. */
  ignoresText: -3,
  /** The program wrote the stub, and the stub never reaches this code. */
  lacksStub: -9,
  /** The code stands beside the name of another model than the request's. */
  otherModel: -3,
  /** No way leads from the code to the call, and its file calls another API than the request's. */
  otherApi: -10,

  // In a large program, what the function around the code is for.
  namedForTask: 4,
  namedForBlock: 2,
  /** The function shares a word with the writer of the text that went. */
  namedForText: 4,
  /** The function takes or gives the part of the request that changed. */
  takesField: 2,
  /** Nearly every function that handles a history has some rare effect. */
  byChance: -4,
  otherPurpose: -4,
  otherSubject: -6,

  /** For each unit of a trace's cost. */
  distance: -0.15,

  // The recorder saw the line run.
  ranBeforeBreaks: 2,
  /** The line ran before the breaks, and before none of the earlier requests. */
  ranOnlyBeforeBreaks: 4,

  // The call is offered when no line has enough evidence, so it does not compete.
  call: 0,
  unmarkedCall: 0,
} as const;

export interface Clue {
  name: keyof typeof WEIGHTS;
  /** A multiple of the weight, for evidence that comes in degrees. */
  times?: number;
  /** What the user is told of it. */
  reason?: Reason;
}

export interface SuspectPlace {
  place: CodePlace;
  kind: Source['kind'];
  evidence: Clue[];
  /** Where the place is on the way to the model call. */
  step?: TraceStep;
  computedAt?: CodePlace;
  option?: Option;
  /** Set for logic in a large program, where much code has any effect by chance. */
  isInCrowd?: boolean;
  /** Set where the changed text was written by code that has since been deleted from beside this place. */
  isLeftOver?: boolean;
}

export function weightOf({ name, times = 1 }: Clue): number {
  return WEIGHTS[name] * times;
}

export function scoreOf({ evidence }: Pick<SuspectPlace, 'evidence'>): number {
  return evidence.reduce((sum, one) => sum + weightOf(one), 0);
}
