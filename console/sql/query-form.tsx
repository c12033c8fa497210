import type { ComponentChildren } from "preact";
import { type Parameter, parametersIn, type QueryInput, type Template, valuesOf } from "./query-input.ts";

interface Props {
  input: QueryInput;
  template: Template | undefined;
  onChange(input: QueryInput): void;
  onRun(): void;
  /** Further items for the toolbar. */
  children: ComponentChildren;
}

/** The parameters and the text are one form, so that Run always sends all that is on the screen. */
export function QueryForm({ input, template, onChange, onRun, children }: Props) {
  const parameters = parametersIn(input, template);
  const isLibraryQuery = template !== undefined && parameters.length > 0;
  return (
    <form
      class="card editor"
      onSubmit={(event) => {
        event.preventDefault();
        onRun();
      }}
      onKeyDown={(event) => {
        if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }}
    >
      {isLibraryQuery && (
        <div class="parameters">
          <p>
            <strong>{template.query.name}</strong> {input.sql !== template.query.sql && <span class="tag">edited</span>}{" "}
            <span class="faint">{template.query.description}</span>
          </p>
          {parameters.map((parameter) => (
            <Fields
              key={parameter.name}
              parameter={parameter}
              values={parameter.type === "terms" ? (input.values[parameter.name] ?? []) : valuesOf(input, parameter)}
              onChange={(values) => onChange({ ...input, values: { ...input.values, [parameter.name]: values } })}
            />
          ))}
        </div>
      )}
      <textarea
        aria-label="Query"
        spellcheck={false}
        autocapitalize="off"
        rows={Math.min(template ? 6 : 16, Math.max(6, input.sql.split("\n").length + 1))}
        value={input.sql}
        onInput={(event) => onChange({ ...input, sql: event.currentTarget.value })}
      />
      <div class="toolbar">
        <button type="submit" class="primary">
          Run
        </button>
        <span class="faint">
          <kbd>Ctrl</kbd> <kbd>Enter</kbd>
        </span>
        {!isLibraryQuery && (input.params || /\{\w+:/.test(input.sql)) && (
          <input
            class="wide"
            aria-label="Parameters, as JSON"
            placeholder='Parameters, such as {"agent": "support"}'
            value={input.params}
            onInput={(event) => onChange({ ...input, params: event.currentTarget.value })}
          />
        )}
        {children}
      </div>
    </form>
  );
}

interface FieldsProps {
  parameter: Parameter;
  values: string[];
  onChange(values: string[]): void;
}

/** A list of terms always ends with an empty field, for one more. */
function Fields({ parameter: { name, type, description, default: fallback }, values, onChange }: FieldsProps) {
  const shown = type === "terms" && values.at(-1) !== "" ? [...values, ""] : values;
  return (
    <>
      {shown.map((value, index) => (
        <label key={index} class="field" title={description}>
          {index === 0 ? name : `and ${name}`}
          <input
            required={fallback === null}
            value={value}
            onInput={(event) => onChange(shown.with(index, event.currentTarget.value))}
          />
        </label>
      ))}
    </>
  );
}
