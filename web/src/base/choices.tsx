import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from 'react';

/** The state and keys of a list of suggestions. The focus stays in the text field. */
export function useChoices<Item>(items: readonly Item[] | undefined, onChoose: (item: Item) => void) {
  const id = useId();
  const [moved, setMoved] = useState({ items, index: 0 });
  const active = moved.items === items ? moved.index : 0;
  const count = items?.length ?? 0;
  return {
    id,
    items: items ?? [],
    active,
    onChoose,
    fieldProps: count > 0 ? { 'aria-controls': id, 'aria-activedescendant': `${id}-${active}` } : {},
    /** Returns true if the list handled the key. */
    onKeyDown(event: KeyboardEvent, choosingKeys = ['Enter']): boolean {
      if (!items?.length || event.altKey || event.shiftKey || isComposing(event)) return false;
      if (event.key === 'ArrowDown') setMoved({ items, index: (active + 1) % count });
      else if (event.key === 'ArrowUp') setMoved({ items, index: (active + count - 1) % count });
      else if (choosingKeys.includes(event.key)) onChoose(items[active]);
      else return false;
      event.preventDefault();
      return true;
    },
  };
}

/** Whether a key belongs to an input method. Safari marks the key that confirms a composition only by its code. */
export function isComposing({ nativeEvent }: KeyboardEvent): boolean {
  return nativeEvent.isComposing || nativeEvent.keyCode === 229;
}

interface ChoicesProps<Item> {
  choices: ReturnType<typeof useChoices<Item>>;
  label: string;
  keyOf(item: Item): string;
  children(item: Item): ReactNode;
}

export function Choices<Item>({ choices, label, keyOf, children }: ChoicesProps<Item>) {
  const { id, items, active, onChoose } = choices;
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => void list.current?.children[active]?.scrollIntoView({ block: 'nearest' }), [active]);
  return (
    <div ref={list} id={id} className="choices" role="listbox" aria-label={label} tabIndex={-1}>
      {items.map((item, index) => (
        <button
          key={keyOf(item)}
          id={`${id}-${index}`}
          type="button"
          className="row-button"
          role="option"
          tabIndex={-1}
          aria-selected={index === active}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => onChoose(item)}
        >
          {children(item)}
        </button>
      ))}
    </div>
  );
}
