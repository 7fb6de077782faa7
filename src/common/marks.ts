/** What the timeline marks a request with: the codes in the `mark` column of its rows. */
export const Mark = {
  none: 0,
  /** The prompt changed, but too little was lost for a finding. */
  divergence: 1,
  note: 2,
  fault: 3,
} as const;
