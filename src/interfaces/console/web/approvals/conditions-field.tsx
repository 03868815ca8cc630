import { Plus, X } from 'lucide-preact';
import type { FieldProblem } from '../../../../core/common/errors';
import { refusal } from '../api/client';
import { ChoicesField } from '../forms/choices-field';
import { Button, IconButton } from '../ui/button';
import { ExactText } from '../ui/exact-text';
import { FieldNote, SelectField, TextField } from '../ui/fields';
import { type Bound, errorFor } from '../ui/form';
import {
  type ConditionRow,
  type TESTS,
  conditionOf,
  describeCondition,
  testsFor,
} from './conditions';
import type { ToolArgument } from './tool-arguments';

type Known = Map<string, ToolArgument>;

const OTHER = 'other';
const BLANK: ConditionRow = { argument: '', typedPath: '', test: 'equals', text: '', picked: [] };

/** A row keeps nothing that its controls no longer show, as after another tool was chosen. */
function asShown(row: ConditionRow, known: Known): ConditionRow {
  const argument = known.get(row.argument);
  const isTyped = known.size === 0 || row.argument === OTHER;
  const test = row.test in testsFor(argument) ? row.test : 'equals';
  const picked = row.picked.filter((choice) => argument?.choices?.[choice] !== undefined);
  return {
    ...row,
    argument: isTyped ? OTHER : argument ? row.argument : '',
    typedPath: isTyped ? row.typedPath : '',
    test,
    picked: test === 'oneOf' ? picked : picked.slice(0, 1),
  };
}

function read(row: ConditionRow, known: Known) {
  try {
    return { condition: conditionOf(asShown(row, known), known.get(row.argument)) };
  } catch (error) {
    return { problem: (error as Error).message };
  }
}

/** Throws, as the API would, if a row is incomplete. Dropping it would make the rule match more. */
export function conditionsOf(rows: ConditionRow[], known: Known) {
  const results = rows.map((row) => read(row, known));
  const problems = results.flatMap(({ problem }, index) =>
    problem ? { field: `conditions[${index}]`, message: problem } : [],
  );
  if (problems.length > 0) throw refusal(problems);
  return results.map(({ condition }) => condition);
}

interface ConditionsProps extends Bound<ConditionRow[]> {
  known: Known;
  problems?: FieldProblem[];
}

export function ConditionsField({ value: rows, onChange, known, problems }: ConditionsProps) {
  return (
    <fieldset class="stack tight">
      <legend>Conditions</legend>
      <FieldNote hint="All must hold. Without any, the rule covers every call." />
      {rows.map((row, index) => (
        <div key={index} class="condition" role="group" aria-label={`Condition ${index + 1}`}>
          <Condition
            known={known}
            value={asShown(row, known)}
            onChange={(changed) => onChange(rows.with(index, changed))}
            error={errorFor(`conditions[${index}]`, problems)}
          />
          <IconButton
            icon={X}
            label={`Remove condition ${index + 1}`}
            onClick={() => onChange(rows.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div>
        <Button icon={Plus} onClick={() => onChange([...rows, BLANK])}>
          Add condition
        </Button>
      </div>
    </fieldset>
  );
}

function Condition({ value: row, onChange, error, known }: Bound<ConditionRow> & { known: Known }) {
  const bind = <Name extends keyof ConditionRow>(name: Name) => ({
    value: row[name],
    onChange: (value: ConditionRow[Name]) => onChange({ ...row, [name]: value }),
  });
  const argument = known.get(row.argument);
  const names = Object.fromEntries([...known].map(([key, { path }]) => [key, path.join('.')]));
  const choices = row.test === 'min' || row.test === 'max' ? undefined : argument?.choices;
  const { condition } = read(row, known);
  return (
    <div class="stack tight">
      <div class="columns">
        {known.size > 0 ? (
          <SelectField
            label="Argument"
            options={{ '': 'Choose…', ...names, [OTHER]: 'One that is not listed' }}
            {...bind('argument')}
          />
        ) : (
          <TextField label="Argument" mono {...bind('typedPath')} />
        )}
        <SelectField label="Test" options={testsFor(argument) as typeof TESTS} {...bind('test')} />
      </div>
      {known.size > 0 && row.argument === OTHER && (
        <TextField label="Name of the argument" mono {...bind('typedPath')} />
      )}
      {choices && row.test === 'oneOf' && (
        <ChoicesField label="Values" options={choices} error={error} {...bind('picked')} />
      )}
      {choices && row.test === 'equals' && (
        <SelectField
          label="Value"
          options={{ '': 'Choose…', ...choices }}
          value={row.picked[0] ?? ''}
          onChange={(choice) => onChange({ ...row, picked: choice ? [choice] : [] })}
          error={error}
        />
      )}
      {!choices && (
        <TextField
          mono
          error={error}
          {...(row.test === 'oneOf'
            ? {
                label: 'Values',
                rows: 2,
                hint: 'One a line, or with commas between. Letter case counts.',
              }
            : { label: 'Value' })}
          {...bind('text')}
        />
      )}
      {condition && (
        <p class="mono muted">
          <ExactText text={describeCondition(condition)} />
        </p>
      )}
    </div>
  );
}
