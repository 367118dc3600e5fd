// The platforms of a release, and how Rust's names for them map to Node's.

/**
 * The Rust target of each addon in a release.
 * @type {Record<string, string>}
 */
export const RELEASE_TARGETS = {
  'linux-x64-gnu': 'x86_64-unknown-linux-gnu',
  'linux-arm64-gnu': 'aarch64-unknown-linux-gnu',
  'linux-x64-musl': 'x86_64-unknown-linux-musl',
  'linux-arm64-musl': 'aarch64-unknown-linux-musl',
  'darwin-x64': 'x86_64-apple-darwin',
  'darwin-arm64': 'aarch64-apple-darwin',
  'win32-x64': 'x86_64-pc-windows-msvc',
};

/** @type {Record<string, string>} */
const PROCESSORS = { x86_64: 'x64', aarch64: 'arm64' };
/** @type {Record<string, string>} */
const SYSTEMS = { linux: 'linux', darwin: 'darwin', windows: 'win32', freebsd: 'freebsd' };

/**
 * The name of the addon that a Rust target builds, where it is known. Distributions put their own
 * name in the triple, as in `x86_64-alpine-linux-musl`.
 * @param {string} triple
 */
export function addonNameOf(triple) {
  const [processor, , system, libc] = triple.split('-');
  // napi links Windows' GNU targets against a libnode.dll, which Node does not ship.
  if (system === 'windows' && libc !== 'msvc') return undefined;
  const parts = [SYSTEMS[system], PROCESSORS[processor]];
  if (system === 'linux') parts.push(libc === 'musl' ? 'musl' : 'gnu');
  return parts.every(Boolean) ? parts.join('-') : undefined;
}
