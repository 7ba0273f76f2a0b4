import { createContext, type ReactNode, use } from 'react';
import { MCP_PREFIX } from '../../../src/sessions/protocol/limits.js';
import type { ToolContent } from '../../../src/sessions/protocol/records.js';
import { ErrorBoundary } from '../base/error-boundary.js';
import { Icon, Spinner } from '../base/icon.js';
import { fieldsOf } from '../conversation/content.js';
import { Fold } from '../conversation/fold.js';
import type { CallRow } from '../conversation/rows.js';
import { MAX_OUTPUT_LENGTH } from '../conversation/state.js';
import { asText, firstLine } from '../text/format.js';
import { Paged } from '../text/paged.js';
import { ShowMore } from '../text/show-more.js';
import { Literal } from '../text/visible-text.js';
import { Images, isReplacements, Notes, Output, Replacements } from './results.js';
import { withoutControls } from './terminal-text.js';
import { type ToolView, viewOf, wantsOutside } from './tool-views.js';

const WITHOUT_RESULT = { waiting: 'waiting', asking: 'needs permission', running: 'running', ended: 'no result' };
const MAX_ARGUMENT_LENGTH = 200;

/** Whether the session's mode is `confined`. */
export const Confined = createContext(false);

export function ToolCard({ id, call, phase, result, output, isFound }: CallRow & { id: string; isFound: boolean }) {
  const view = viewOf(call.name, fieldsOf(call.args));
  const given = fieldsOf(call.args)[view.subject];
  const subject = Array.isArray(given) ? given.join(', ') : given;
  const brief = typeof subject === 'string' ? firstLine(subject, 80) : '';
  const isConfined = use(Confined);
  const summary = (
    <>
      {phase === 'running' ? <Spinner /> : <Icon name={result?.isError ? 'alert' : view.icon} />}
      <span className="card-label truncate">{firstLine(view.label)}</span>
      <Literal className={`card-subject truncate${subject === brief ? ' whole' : ''}`} text={brief} />
      {isOutside({ call, phase, result }, isConfined) && <span className="card-mark">outside the sandbox</span>}
      <span className="card-outcome truncate">
        {result ? (
          <ErrorBoundary fallback={() => (result.isError ? firstLine(result.text) : null)}>
            <Outcome view={view} result={result} />
          </ErrorBoundary>
        ) : (
          WITHOUT_RESULT[phase]
        )}
      </span>
    </>
  );
  return (
    <Fold
      id={id}
      className={`card ${result?.isError ? 'failed' : phase}`}
      defaultOpen={isFound || !!output}
      keepsOpen={result?.isError}
      summary={summary}
    >
      {typeof subject === 'string' && subject !== brief && (
        <Paged text={subject}>
          {(part) => (
            <pre className="output card-part">
              <Literal text={part} />
            </pre>
          )}
        </Paged>
      )}
      <Arguments
        args={call.args}
        except={view.subject}
        isDone={!!result && !result.isError && !isFound && !call.name.startsWith(MCP_PREFIX)}
      />
      {output && output.length >= MAX_OUTPUT_LENGTH && (
        <p className="result-notes">Only the end of the output is shown while the command runs.</p>
      )}
      {result ? (
        <div className="card-scroll">
          <ErrorBoundary fallback={() => <Output text={result.text} />}>
            <Body view={view} result={result} />
          </ErrorBoundary>
        </div>
      ) : (
        <div className="card-scroll from-end">
          <pre className="output">
            {output ? (
              withoutControls(output)
            ) : (
              <span className="faint">No output{phase === 'ended' ? '.' : ' yet.'}</span>
            )}
          </pre>
        </div>
      )}
    </Fold>
  );
}

/** Whether a call runs, ran or may have run outside the sandbox. Only one that has finished says so in its result. */
function isOutside({ call, phase, result }: Pick<CallRow, 'call' | 'phase' | 'result'>, isConfined: boolean): boolean {
  if (result && hasDetails(result)) return fieldsOf(result.details).outsideSandbox === true;
  const hasStarted = result ? result.text.includes('may have run') : phase === 'running';
  return hasStarted && (wantsOutside(call) || (isConfined && call.name.startsWith(MCP_PREFIX)));
}

interface ResultProps {
  view: ToolView;
  result: ToolContent;
}

const hasDetails = ({ details }: ToolContent): boolean => Object.keys(fieldsOf(details)).length > 0;

function Outcome({ view, result }: ResultProps): ReactNode {
  const outcome = hasDetails(result) ? view.outcome?.(result.details) : undefined;
  return outcome ?? (result.isError && firstLine(result.text));
}

function Body({ view, result }: ResultProps) {
  const own = !result.isError && hasDetails(result) && view.body?.(result.details, result.text);
  return (
    <>
      {own || <Output text={result.text || 'No output.'} />}
      {result.images && <Images images={result.images} />}
      {result.instructions && (
        <Notes notes={result.instructions.map(({ path }) => `The model was also given ${path}.`)} />
      )}
    </>
  );
}

/** Lists a call's arguments. Long ones are left out once it has succeeded, since the result shows their effect. */
function Arguments({ args, except, isDone }: { args: unknown; except: string; isDone: boolean }) {
  const entries = typeof args === 'string' ? [['arguments', args]] : Object.entries(fieldsOf(args));
  const others = entries.filter(([name]) => name !== except);
  const isShort = ([, value]: unknown[]) =>
    typeof value !== 'object' && String(value).length <= MAX_ARGUMENT_LENGTH && !String(value).includes('\n');
  const short = others.filter(isShort).slice(0, 20);
  const long = isDone ? [] : others.filter((entry) => !isShort(entry));
  return (
    <>
      {short.length > 0 && (
        <dl className="arguments card-part">
          {short.map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>
                <Literal text={String(value)} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      <ShowMore items={long} step={20}>
        {(shown) =>
          shown.map(([name, value]) => (
            <div key={name} className="card-scroll card-part">
              <div className="file-heading faint">{name}</div>
              {isReplacements(value) ? <Replacements edits={value} /> : <Output text={asText(value)} />}
            </div>
          ))
        }
      </ShowMore>
    </>
  );
}
