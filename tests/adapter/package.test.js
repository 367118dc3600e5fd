// What the host reads from the package before it runs any of it.

import assert from 'node:assert/strict';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { posix, win32 } from 'node:path';
import { describe, it } from 'node:test';

const LOCALES = ['en', 'zh'];

const at = (path) => new URL(`../../${path}`, import.meta.url);
const read = (path) => readFileSync(at(path), 'utf8');
const manifest = JSON.parse(read('package.json'));

function assertShipped(path) {
  assert.ok(existsSync(at(path)), `${path} exists`);
  const covers = (entry) => `${posix.normalize(path)}/`.startsWith(`${entry}/`);
  assert.ok([...manifest.files, 'package.json'].some(covers), `${path} is in "files"`);
}

describe('the package', () => {
  it('has a patch that inserts one row, with its name', () => {
    assertShipped(manifest.dsh.bundle.patch);
    const lines = read(manifest.dsh.bundle.patch)
      .split('\n')
      .filter((line) => !/^\s*(#|$)/.test(line));
    assert.deepEqual(lines, ['- insert:', '    - id: wait-guard', `      name: ${manifest.name}`]);
  });

  it('has every path in "files"', () => {
    for (const path of manifest.files) assert.ok(existsSync(at(path)), path);
  });

  it('ships every entry point and export', () => {
    const paths = [manifest.main, ...Object.values(manifest.exports), ...Object.values(manifest.bin ?? {})];
    for (const path of paths) for (const locale of LOCALES) assertShipped(path.replace('*', locale));
  });

  it('exports what the host looks up by name', () => {
    for (const path of ['./package.json', './locale/*.json']) assert.equal(manifest.exports[path], path);
  });

  for (const locale of LOCALES) {
    it(`has a title and a description in ${locale}`, () => {
      const { meta } = JSON.parse(read(`locale/${locale}.json`));
      assert.match(meta.title, /\S/);
      assert.match(meta.description, /\S/);
    });
  }

  it('has an icon at a relative path, within 256 KiB', () => {
    assert.ok(!win32.isAbsolute(manifest.icon));
    assert.match(manifest.icon, /\.(svg|png|jpe?g|webp)$/);
    assertShipped(manifest.icon);
    assert.ok(statSync(at(manifest.icon)).size <= 256 * 1024);
  });

  it('has no dependency of any kind, and names no host version', () => {
    const dependencyFields = Object.keys(manifest).filter((field) => /dependencies/i.test(field));
    assert.deepEqual(dependencyFields, []);
    assert.deepEqual(Object.keys(manifest.engines), ['node']);
  });

  it('runs no script when it is installed from a tarball', () => {
    for (const script of ['preinstall', 'install', 'postinstall']) assert.equal(manifest.scripts[script], undefined);
  });

  it('cannot be published, since its name is taken', () => {
    assert.equal(manifest.private, true);
  });

  it('has the keywords that the plugin market looks for', () => {
    for (const keyword of ['dsh-plugin', 'deepseek-harness']) assert.ok(manifest.keywords.includes(keyword), keyword);
  });

  it('is not newer than the version that the manual installs', () => {
    const named = read('docs/install.md').match(/(?<=dsh-wait-guard-|#release-v)\d+\.\d+\.\d+/g);
    const isOlder = (version) => version.localeCompare(manifest.version, 'en', { numeric: true }) < 0;
    assert.deepEqual(named.filter(isOlder), []);
  });

  it("has the crate's version", () => {
    assert.equal(/^version = "(.+)"$/m.exec(read('Cargo.toml'))[1], manifest.version);
  });
});
