/** A read that takes long is repeated less often, so that an open page costs the server little. */
const REST_FACTOR = 4;

/** Keeps one part of a page in step with the server. It has one request under way at most, and drops answers to older questions. */
export class Reader {
  #read;
  #draw;
  #question;
  #version;
  #answered;
  #busy = false;
  #restsUntil = 0;

  /** Takes what asks the server a question, and what draws `{answer}` or `{error}`. */
  constructor(read, draw) {
    this.#read = read;
    this.#draw = draw;
  }

  /** A new question is asked at once, and the same one again if its `version` is another than at its last answer. */
  want(question, version) {
    const isNew = JSON.stringify(question) !== JSON.stringify(this.#question);
    if (isNew) {
      this.#question = question;
      this.#restsUntil = 0;
      this.#answered = undefined;
    }
    this.#version = JSON.stringify(version ?? null);
    this.#ask();
  }

  async #ask() {
    if (this.#busy || this.#version === this.#answered || performance.now() < this.#restsUntil) {
      return;
    }
    const [question, version, began] = [this.#question, this.#version, performance.now()];
    this.#busy = true;
    const outcome = await this.#read(question).then(answer => ({answer}), error => ({error}));
    this.#busy = false;
    if (question !== this.#question) {
      this.#ask();
      return;
    }
    this.#restsUntil = performance.now() + Math.min(30_000, REST_FACTOR * (performance.now() - began));
    // What the server has refused for good is not asked again.
    this.#answered = !outcome.error || outcome.error.status === 400 ? version : undefined;
    this.#draw(outcome, question);
  }
}
