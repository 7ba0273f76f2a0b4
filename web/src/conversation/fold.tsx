import { createContext, type ReactNode, use, useRef, useState } from 'react';
import { Icon } from '../base/icon.js';

/** Which rows the user has opened or closed. It is kept here because a row unmounts when it scrolls away. */
export const Folds = createContext(new Map<string, boolean>());

interface FoldProps {
  id: string;
  className?: string;
  /** Whether it is open, until the user opens or closes it. */
  defaultOpen?: boolean;
  /** Once it has been open, it stays so. */
  keepsOpen?: boolean;
  summary: ReactNode;
  children: ReactNode;
}

export function Fold({ id, className = '', defaultOpen = false, keepsOpen, summary, children }: FoldProps) {
  const folds = use(Folds);
  const [chosen, setChosen] = useState(folds.get(id));
  const isOpen = chosen ?? defaultOpen;
  const choose = (open: boolean) => {
    folds.set(id, open);
    setChosen(open);
  };
  // What opened by itself does not close by itself under the pointer or the focus, or when it is to be kept.
  const element = useRef<HTMLDivElement>(null);
  const [wasOpen, setWasOpen] = useState(defaultOpen);
  if (wasOpen !== defaultOpen) {
    setWasOpen(defaultOpen);
    if (wasOpen && chosen === undefined && (keepsOpen || element.current?.matches(':hover, :focus-within')))
      choose(true);
  }
  return (
    <div ref={element} className={`fold ${className}`}>
      <button type="button" className="row-button fold-summary" aria-expanded={isOpen} onClick={() => choose(!isOpen)}>
        {summary}
        <Icon name="chevron" size={12} />
      </button>
      {isOpen && <div className="fold-body">{children}</div>}
    </div>
  );
}
