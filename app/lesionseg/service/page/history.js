// Undo and Redo for one photo, and which of its work exists nowhere but here.

/** A step is { border, checked }. The scale is no part of it, so undoing a border never drops a scale. */
export class History {
  #steps;
  #position = 0;
  #saved = new WeakSet(); // borders, and steps for their check

  constructor(step) {
    this.#steps = [step];
    this.markSaved(step, step.border);
  }

  get step() { return this.#steps[this.#position]; }
  get canUndo() { return this.#position > 0; }
  get canRedo() { return this.#position < this.#steps.length - 1; }

  push(step) {
    this.#steps.splice(++this.#position, Infinity, step);
  }

  go(by) { this.#position += by; }

  markSaved(...parts) {
    for (const part of parts) this.#saved.add(part);
  }

  /** Saving a correction also settles the steps that led to it; saving a review settles those that were undone too. */
  markBordersSaved(upTo = this.#steps.at(-1)) {
    this.markSaved(...this.#steps.slice(0, this.#steps.indexOf(upTo) + 1).map(({ border }) => border));
  }

  #isSaved(part) { return this.#saved.has(part); }

  get unsaved() {
    const { step } = this;
    const hasCorrection = this.#steps.some(({ border }) => border.provenance !== "automatic" && !this.#isSaved(border));
    return hasCorrection || !this.#isSaved(step.border) || (step.checked && !this.#isSaved(step));
  }
}
