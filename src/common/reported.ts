/** Rules for reading the engine's results, which the gate and every front end share. */

/** The figures to show: the billed ones or, where some requests were not billed, the predicted ones. */
export function shownTotals<Figures>(totals: NoInfer<Figures> & { predicted?: Figures }): Figures {
  return totals.predicted ?? totals;
}

/** Whether a problem still asks for a fix. */
export function isOpenFault(problem: { severity: string; accepted?: object }): boolean {
  return problem.severity === 'fault' && !problem.accepted;
}
