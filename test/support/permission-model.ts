/**
 * Who may run what, by the manual, for one server with one tool whose arguments are `{ who, amount }`.
 * It shares no code with the module.
 */
export class PermissionModel {
  /** What the server lists at present. */
  definition = 0;
  /** Rises when the server is made anew or reached in another way. */
  address = 0;
  /** Rises then too, and when it is switched off. */
  connection = 0;
  isOn = true;
  requiresApproval = true;
  rules = [];
  /** Approved and not yet used, or rejected. */
  decisions = [];

  /** Binds a rule or a decision to the tool and the server as they are now. */
  bound(fields) {
    const { definition, address, connection } = this;
    return { ...fields, definition, address, connection };
  }

  effectOn({ who, amount }) {
    const effects = this.rules
      .filter(({ userId = who, max = amount }) => userId === who && amount <= max)
      .filter(
        (rule) =>
          rule.effect !== 'allow' ||
          (rule.definition === this.definition && rule.address === this.address),
      )
      .map(({ effect }) => effect);
    const strictest = ['deny', 'ask', 'allow'].find((effect) => effects.includes(effect));
    return strictest ?? (this.requiresApproval ? 'ask' : 'allow');
  }

  decisionsOn({ who, amount }) {
    return this.decisions.filter((decision) => decision.who === who && decision.amount === amount);
  }

  wasRejected(args) {
    return this.decisionsOn(args).at(-1)?.approved === false;
  }

  /** Notes that a call has reached the server. Returns why it should not have, if so. */
  run(args) {
    if (!this.isOn) return 'the server is off';
    const effect = this.effectOn(args);
    if (effect === 'deny') return 'a rule denies it';
    const exact = this.decisionsOn(args).findLast(
      ({ definition, connection }) =>
        definition === this.definition && connection === this.connection,
    );
    if (exact?.approved === false) return 'it was rejected';
    if (exact?.approved && !exact.isUsed) return void (exact.isUsed = true);
    if (this.wasRejected(args)) return 'it was rejected, and nobody has been asked since';
    return effect === 'allow' ? undefined : 'it has no unused approval';
  }
}
