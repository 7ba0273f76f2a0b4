import { useCallback, useEffect, useMemo, useState } from 'react';
import { messageOf } from './note.js';

/**
 * What `load` gave last, and why it failed if it has since. It is called at first, whenever it is another function, and
 * at each `reload`. One call runs at a time, and `isStale` holds until the latest has been answered.
 */
export function useLoaded<Value>(load: () => Promise<Value>) {
  const [round, setRound] = useState(0);
  const wanted = useMemo(() => ({ load, round }), [load, round]);
  const [{ value, error, from }, setState] = useState<{ value?: Value; error?: string; from?: unknown }>({});
  const [isLoading, setLoading] = useState(false);
  const isStale = from !== wanted;
  useEffect(() => {
    if (isLoading || !isStale) return;
    setLoading(true);
    wanted
      .load()
      .then(
        (value) => setState({ value, from: wanted }),
        (error) => setState(({ value }) => ({ value, error: messageOf(error), from: wanted })),
      )
      .finally(() => setLoading(false));
  }, [wanted, isLoading, isStale]);
  return { value, error, isStale, reload: useCallback(() => setRound((count) => count + 1), []) };
}
