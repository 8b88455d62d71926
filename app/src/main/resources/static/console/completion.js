import {execute} from './api.js';
import {quoted} from './format.js';

const MOST_CHOICES = 50;
const NAMES = `
  SELECT CASE nspname WHEN 'public' THEN '' ELSE nspname || '.' END || relname, attname
  FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace
  ORDER BY attrelid, attnum;
  SELECT word FROM pg_get_keywords()`;
const SYSTEM_RELATIONS = ['riffle_errors', 'riffle_lag', 'riffle_operators', 'riffle_status'];
const NAME = String.raw`(?:"(?:[^"]|"")+"|[\p{L}_][\p{L}\p{N}_$]*)`;
/** What stands before the cursor: perhaps a qualifier, and the start of a name. */
const TYPED = new RegExp(String.raw`(?:(${NAME})\.)?([\p{L}\p{N}_$]*)$`, 'u');
const TYPED_IN_QUOTES = new RegExp(String.raw`(?:(${NAME})\.)?("[^"]*)$`, 'u');

const unquoted = name => (name.startsWith('"') ? name.replace(/^"|"$/g, '').replaceAll('""', '"') : name.toLowerCase());

/** Completes the names of relations, and those of the columns of the relations that the text names. */
export class Completion {
  #catalog;
  #loaded;
  #names;

  constructor(catalog) {
    this.#catalog = catalog;
  }

  /** A statement may have changed some columns. */
  forget() {
    this.#loaded = undefined;
  }

  #load() {
    const relations = JSON.stringify([...this.#catalog.byName.keys()]);
    if (this.#loaded !== relations) {
      this.#loaded = relations;
      this.#names = execute(NAMES).then(
        ([columns, words]) => ({columns: columns.rows, reserved: new Set(words.rows.flat())}),
        () => {
          this.forget();
          return {columns: [], reserved: new Set()};
        });
    }
    return this.#names;
  }

  /** A hint function of CodeMirror's. Unless it was asked for, it keeps quiet once a name is whole, so that Enter ends the line. */
  async hint(editor, isAsked) {
    const {columns, reserved} = await this.#load();
    const cursor = editor.getCursor();
    const before = editor.getLine(cursor.line).slice(0, cursor.ch);
    const [, qualifier, typed] = (before.split('"').length % 2 === 0 ? TYPED_IN_QUOTES : TYPED).exec(before);
    const start = unquoted(typed).toLowerCase();
    const words = (editor.getValue().match(new RegExp(`${NAME}(?:\\.${NAME})?`, 'gu')) ?? [])
      .map(word => word.match(new RegExp(NAME, 'gu')).map(unquoted).join('.'));
    const owner = qualifier && unquoted(qualifier);
    // An alias follows its relation, perhaps after AS.
    const named = new Set(words.filter((word, at) =>
      !owner || word === owner || words[at + 1] === owner || (words[at + 1] === 'as' && words[at + 2] === owner)));
    const relations = [...this.#catalog.byName.keys(), ...SYSTEM_RELATIONS];
    const wantsRelation = /\b(from|join|into|update|view|table|sink|of)\s+\S*$/i.test(before);
    const names = [...new Set([
      ...wantsRelation ? [] : columns.filter(([relation]) => named.has(relation)).map(([, column]) => column),
      ...owner ? relations.filter(name => name.startsWith(`${owner}.`)).map(name => name.slice(owner.length + 1)) : relations,
    ])].filter(name => name.toLowerCase().startsWith(start));
    const written = name => (/^[a-z_][a-z0-9_]*(\.[a-z_][a-z0-9_]*)?$/.test(name) && !reserved.has(name) ? name : quoted(name));
    const isWhole = !isAsked && (names.includes(start) || reserved.has(start) || (!owner && start.length < 2));
    return {
      list: isWhole ? [] : names.slice(0, MOST_CHOICES).map(name => ({text: written(name), displayText: name})),
      from: CodeMirror.Pos(cursor.line, cursor.ch - typed.length),
      to: cursor,
    };
  }
}
