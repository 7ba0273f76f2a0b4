import { Children, type ReactNode } from 'react';
import { VisibleText } from '../text/visible-text.js';
import { Icon, type IconName, Spinner } from './icon.js';

interface NoteProps {
  tone?: 'info' | 'warning' | 'danger';
  busy?: boolean;
  /** A button at its end. */
  action?: ReactNode;
  children: ReactNode;
}

/** A line or two on what is happening, or what went wrong. It may name files, whose names must not reorder it. */
export function Note({ tone = 'info', busy, action, children }: NoteProps) {
  return (
    <div className={`note ${tone}`} role={tone === 'danger' ? 'alert' : 'status'}>
      {busy ? <Spinner /> : <Icon name={tone === 'info' ? 'info' : 'alert'} />}
      <div className="note-text">
        {Children.map(children, (child) => (typeof child === 'string' ? <VisibleText text={child} /> : child))}
      </div>
      {action}
    </div>
  );
}

/** Fills an area that is empty or, with no icon, still loading. */
export function Placeholder({ icon, title, children }: { icon?: IconName; title: string; children?: ReactNode }) {
  return (
    <div className="placeholder" role="status">
      {icon ? <Icon name={icon} size={28} /> : <Spinner />}
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
