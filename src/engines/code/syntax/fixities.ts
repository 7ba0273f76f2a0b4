// The precedence of operators, for the grammars that give them all the same.

export interface Fixity {
  /** A higher one binds more tightly. */
  precedence: number;
  groupsRight: boolean;
}

export interface Fixities {
  /** The kind of node of a binary operation. */
  infix: string;
  /** The kind of node of a leading minus, if that binds as loosely as the binary one. */
  negation?: string;
  /** Returns undefined for an operator whose fixity a library declares. */
  of(operator: string): Fixity | undefined;
}

const SCALA_RANKS = [
  // An assignment, such as `+=`.
  /^(?![<>!]=$)[^=].*=$/,
  /^[\p{L}_$`]/u,
  ...['|', '\\^', '&', '=!', '<>', ':', '+-', '*/%'].map((firsts) => new RegExp(`^[${firsts}]`)),
  /^/,
];

/** Scala ranks an operator by its first character, and groups to the right those that end in a colon. */
export const scalaFixities: Fixities = {
  infix: 'infix_expression',
  of: (operator) => ({
    precedence: SCALA_RANKS.findIndex((rank) => rank.test(operator)),
    groupsRight: operator.endsWith(':'),
  }),
};

/** The common operators of Haskell's `base`, by precedence: those that group to the left or not at all, and to the right. */
const HASKELL_RANKS = [
  ['', '$ $! `seq`'],
  ['>> >>= & <&>', '=<< >=> <=<'],
  ['', '||'],
  ['<|>', '&&'],
  ['== /= < <= > >= `elem` `notElem` <$> <$ $> <*> <* *>', ''],
  ['', ': ++ :|'],
  ['+ -', '<>'],
  ['* / % `div` `mod` `quot` `rem`', ''],
  ['', '^ ^^ **'],
  ['!!', '.'],
];

export const haskellFixities: Fixities = {
  infix: 'infix',
  negation: 'negation',
  of(operator) {
    for (const [precedence, sides] of HASKELL_RANKS.entries()) {
      const side = sides.findIndex((operators) => operators.split(' ').includes(operator));
      if (side >= 0) return { precedence, groupsRight: side === 1 };
    }
    return undefined;
  },
};
