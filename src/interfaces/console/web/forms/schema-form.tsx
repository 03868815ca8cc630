import { Braces, ListChecks } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { FieldProblem } from '../../../../core/common/errors';
import type { JsonObject } from '../../../../core/common/json/json';
import { problemOf, refusal } from '../api/client';
import { useUnsavedWork } from '../shell/unsaved-work';
import { Button } from '../ui/button';
import { SelectField, TextField } from '../ui/fields';
import { type Bound, Form, errorFor } from '../ui/form';
import { isObject, listOf } from '../ui/json';
import { ChoicesField } from './choices-field';
import {
  type SchemaField,
  fieldsOf,
  inexactValues,
  readValues,
  typedJson,
  writeValues,
} from './schema-fields';

const EXAMPLES = new Map([
  ['array', '["a", "b"]'],
  ['object', '{ "key": "value" }'],
]);

interface SchemaFormProps {
  schema: unknown;
  onSubmit: (values: JsonObject) => void;
  /** The values to start with, in place of the schema's defaults. */
  initial?: JsonObject;
  /** Leaves out the way to enter JSON. */
  fieldsOnly?: boolean;
  /** The API's refusal, whose problems are shown beside their fields. */
  error?: Error | null;
  /** Shown below the buttons. */
  notice?: ComponentChildren;
  /** The buttons, one of which submits. */
  children: ComponentChildren;
}

/** A form made from a JSON Schema. What its fields cannot express is entered as JSON. */
export function SchemaForm({ schema, onSubmit, children, ...props }: SchemaFormProps) {
  const fields = useMemo(() => fieldsOf(schema), [schema]);
  // By name, so that what was typed outlasts a change of the schema.
  const byName = (texts: string[]) =>
    new Map(fields.map(({ name }, at) => [name, texts[at] ?? '']));
  const [start] = useState(() => props.initial && writeValues(fields, props.initial));
  const [typed, setTyped] = useState(() =>
    start ? byName(start.texts) : new Map<string, string>(),
  );
  const texts = fields.map(({ name, initial }) => typed.get(name) ?? initial);
  const [json, setJson] = useState(
    start?.problems.length ? JSON.stringify(props.initial, null, 2) : undefined,
  );
  const entered = json ?? JSON.stringify([...typed].filter(([, text]) => text !== ''));
  const [sent, setSent] = useState(entered);
  useUnsavedWork(entered !== sent);
  const [unreadable, setUnreadable] = useState<Error>();
  const error = unreadable ?? props.error;
  const problems = problemOf(error)?.errors;

  const refuse = (errors: FieldProblem[]) => setUnreadable(refusal(errors, ''));
  const withValues = (use: (values: JsonObject) => void) => {
    const read = json === undefined ? readValues(fields, texts) : readJson(json);
    const errors = [...read.problems, ...inexactValues(read.values)];
    if (errors.length > 0) return refuse(errors);
    setUnreadable(undefined);
    use(read.values);
  };
  const send = (values: JsonObject) => {
    setSent(entered);
    onSubmit(values);
  };
  const toJson = (values: JsonObject) => setJson(JSON.stringify(values, null, 2));
  const toFields = (values: JsonObject) => {
    const written = writeValues(fields, values);
    if (written.problems.length > 0) return refuse(written.problems);
    setTyped(byName(written.texts));
    setJson(undefined);
  };

  const isJson = json !== undefined;
  const inputs = fields.map((field, index) => (
    <SchemaInput
      key={field.name}
      field={field}
      value={texts[index] ?? ''}
      onChange={(text) => setTyped((before) => new Map(before).set(field.name, text))}
      error={errorFor(`arguments.${field.name}`, problems)}
    />
  ));
  return (
    <Form onSubmit={() => withValues(send)} error={error}>
      {json === undefined ? (
        inputs
      ) : (
        <TextField
          label="Arguments as JSON"
          mono
          rows={9}
          value={json}
          onChange={setJson}
          error={errorFor('arguments', problems)}
        />
      )}
      <div class="row between">
        <div class="row">{children}</div>
        {!props.fieldsOnly && (
          <Button
            variant="quiet"
            icon={isJson ? ListChecks : Braces}
            onClick={() => withValues(isJson ? toFields : toJson)}
          >
            {isJson ? 'Edit as a form' : 'Edit as JSON'}
          </Button>
        )}
      </div>
      {props.notice}
    </Form>
  );
}

function readJson(json: string): { values: JsonObject; problems: FieldProblem[] } {
  const values = typedJson(json.trim() || '{}');
  if (isObject(values)) return { values, problems: [] };
  return { values: {}, problems: [{ field: 'arguments', message: 'must be a JSON object' }] };
}

function SchemaInput({ field, ...bound }: Bound<string> & { field: SchemaField }) {
  const { label, description, required, type = '', choices } = field;
  const shared = { ...bound, label, hint: description, required };
  if (field.itemChoices) {
    const picked = listOf(typedJson(bound.value)).map((item) => JSON.stringify(item));
    const onChange = (items: string[]) =>
      bound.onChange(items.length > 0 ? `[${items.join()}]` : '');
    return (
      <ChoicesField {...shared} options={field.itemChoices} value={picked} onChange={onChange} />
    );
  }
  if (choices) {
    return (
      <SelectField {...shared} options={{ '': required ? 'Choose…' : 'Not set', ...choices }} />
    );
  }
  if (type === 'string') return <TextField {...shared} rows={1} />;
  if (type === 'number' || type === 'integer') return <TextField {...shared} placeholder={type} />;
  return (
    <TextField {...shared} mono rows={2} placeholder={EXAMPLES.get(type) ?? 'Any JSON value'} />
  );
}
