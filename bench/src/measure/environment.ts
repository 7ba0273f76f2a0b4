// Extra certificates add to Node's start, by 200 ms for a system bundle. The others would change what is measured.
const dropped = ['NODE_EXTRA_CA_CERTS', 'NODE_OPTIONS', 'RIPGREP_CONFIG_PATH'];

/** The environment of every measured process. */
export const childEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(([key]) => !dropped.includes(key)),
);
