const CIRCLE = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2Z';

/** Each icon's SVG path, on a 16 by 16 grid. */
const PATHS = {
  alert: 'M8 2.25 14.25 13.25H1.75ZM8 6.5v3M8 11.4v.1',
  arrowDown: 'M8 3v10M4 9l4 4 4-4',
  arrowUp: 'M8 13V3M4 7l4-4 4 4',
  at: 'M10.5 8a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0Zm0-2.5v3.25a1.75 1.75 0 0 0 3.5 0V8a6 6 0 1 0-2.5 4.9',
  bell: 'M3 11.5c1-1 1.25-2.25 1.25-5a3.75 3.75 0 0 1 7.5 0c0 2.75.25 4 1.25 5ZM6.75 13.75h2.5',
  changes: 'M8 2.5v7M4.5 6h7M4.5 13h7',
  check: 'm3.25 8.5 3 3 6.5-7',
  chevron: 'm6 3.75 4.25 4.25L6 12.25',
  close: 'm4 4 8 8M12 4l-8 8',
  code: 'M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5',
  compact: 'M2.5 8h11M8 1.75V5.5M6 3.75l2 2 2-2M8 14.25V10.5M6 12.25l2-2 2 2',
  copy: 'M5.75 5.75h7.5v7.5h-7.5ZM10.25 3.75v-1h-7.5v7.5h1',
  edit: 'm2.75 13.25.75-3 7.5-7.5 2.25 2.25-7.5 7.5ZM9.5 4.25l2.25 2.25',
  file: 'M3.75 2h5l3.5 3.5V14h-8.5ZM8.75 2v3.5h3.5',
  flame: 'M2 13h12M2 9.7h5M9 9.7h4M2 6.4h3.5M9 6.4h2M2 3.1h1.5',
  folder: 'M2 3.5h4l1.5 1.75H14v7.5H2Z',
  fork: 'M4.5 5.25v5.5M4.5 2.25a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3Zm0 8.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3Zm7-7.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3Zm0 3c0 2.75-7 1.5-7 4.5',
  image: 'M2.25 3h11.5v10H2.25ZM2.25 11l3.25-3 3 2.75 2-1.75 3.25 2.75M10.5 6v.1',
  info: `${CIRCLE}M8 7.5V11M8 5.2v.1`,
  install: 'M8 2.5v7.25M5 7l3 3 3-3M2.75 11v2.25h10.5V11',
  key: 'M5.25 8a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5ZM7.25 8.75l6-6M11 5l2 2',
  keyboard: 'M1.75 4h12.5v8H1.75ZM4.5 6.7h.1M7.95 6.7h.1M11.4 6.7h.1M5.5 9.5h5',
  menu: 'M2.5 4h11M2.5 8h11M2.5 12h11',
  message: 'M2.25 3h11.5v8H7l-3 2.5V11H2.25Z',
  moon: 'M13.5 9.5A5.75 5.75 0 1 1 6.5 2.5a5 5 0 0 0 7 7Z',
  more: 'M3.25 7.5a.5.5 0 1 0 0 1 .5.5 0 0 0 0-1ZM8 7.5a.5.5 0 1 0 0 1 .5.5 0 0 0 0-1ZM12.75 7.5a.5.5 0 1 0 0 1 .5.5 0 0 0 0-1Z',
  pause: 'M4.25 3.25h2.5v9.5h-2.5ZM9.25 3.25h2.5v9.5h-2.5Z',
  plug: 'M6 2v3M10 2v3M4 5h8v2.5a4 4 0 0 1-8 0ZM8 11.5V14',
  plus: 'M8 3v10M3 8h10',
  refresh: 'M13.25 8A5.25 5.25 0 1 1 11.6 4.2L13 5.5M13.25 2.5v3.25H10',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9ZM10.4 10.4l3.1 3.1',
  shield: 'M8 2 3 3.75V8c0 3 2.25 5 5 6 2.75-1 5-3 5-6V3.75Z',
  stop: 'M4.25 4.25h7.5v7.5h-7.5Z',
  sun: 'M8 5.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5ZM8 1.5v1.25M8 13.25v1.25M1.5 8h1.25M13.25 8h1.25M3.4 3.4l.9.9M11.7 11.7l.9.9M3.4 12.6l.9-.9M11.7 4.3l.9-.9',
  system: 'M2 3h12v8H2ZM5.5 13.5h5',
  terminal: 'm3 4.5 3.5 3.5L3 11.5M8.5 11.75H13',
  trash: 'M2.75 4.5h10.5M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9',
  undo: 'M5.75 3 2.75 6l3 3M2.75 6h7a3.5 3.5 0 0 1 0 7H6.5',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name, size = 14 }: { name: IconName; size?: number }) {
  return (
    <svg className={`icon icon-${name}`} width={size} height={size} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Spinner() {
  return <span className="spinner" aria-hidden="true" />;
}
