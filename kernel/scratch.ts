// Working memory that all matchers share, sized for the largest program loaded so far.

let capacity = 0;
let marks: usize = 0;
let generation = 0;

/** Three words for each state: an entry of the NFA has two, and each state pushes at most one. */
export let stack: usize = 0;
export let list: usize = 0;

export function reserveScratch(stateCount: i32): void {
  if (stateCount <= capacity) return;
  if (marks !== 0) heap.free(marks);
  capacity = max(stateCount, 1024);
  const size = usize(capacity) * 4;
  marks = heap.alloc(size * 5);
  list = marks + size;
  stack = list + size;
  memory.fill(marks, 0, size);
  generation = 0;
}

export function clearMarks(): void {
  if (++generation === i32.MAX_VALUE) {
    memory.fill(marks, 0, usize(capacity) * 4);
    generation = 1;
  }
}

/** Marks a state, and tells whether it was unmarked. */
export function mark(state: i32): bool {
  const entry = marks + usize(state) * 4;
  if (load<i32>(entry) === generation) return false;
  store<i32>(entry, generation);
  return true;
}
