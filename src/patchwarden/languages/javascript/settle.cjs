// Runs before and after installation, so that no copy or build of the project stays in the image.
'use strict';

const fs = require('fs');
const path = require('path');

const LISTING = '/tmp/patchwarden-before.json';
const INSTALLED = ['node_modules', '.yarn', '.git'];
const [tree, moment] = process.argv.slice(2);

function filesIn(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const name = path.join(folder, entry.name);
    if (INSTALLED.includes(entry.name)) return [];
    return entry.isDirectory() ? filesIn(name) : [name];
  });
}

// Yarn and pnpm copy a `file:` folder, and the copy would be tested in place of the tree.
function linkLocalPackages(manifest) {
  let data;
  try {
    data = JSON.parse(fs.readFileSync(manifest, 'utf8')) || {};
  } catch (error) {
    return; // A test's fixture, which was not installed.
  }
  const folder = path.dirname(manifest);
  for (const [name, spec] of Object.entries({ ...data.dependencies, ...data.devDependencies })) {
    if (!/^(file:|\.)/.test(spec)) continue;
    const source = path.resolve(folder, spec.replace(/^file:/, ''));
    const copy = installedCopy(folder, name);
    if (copy && fs.existsSync(path.join(source, 'package.json'))) {
      fs.rmSync(copy, { recursive: true });
      fs.symlinkSync(source, copy);
    }
  }
}

function installedCopy(folder, name) {
  const copy = path.join(folder, 'node_modules', name);
  if (fs.existsSync(copy)) return copy;
  return folder === tree ? null : installedCopy(path.dirname(folder), name);
}

if (moment === 'before') {
  fs.writeFileSync(LISTING, JSON.stringify(filesIn(tree)));
} else {
  const before = new Set(JSON.parse(fs.readFileSync(LISTING, 'utf8')));
  for (const file of filesIn(tree)) {
    if (!before.has(file)) fs.rmSync(file);
    else if (path.basename(file) === 'package.json') linkLocalPackages(file);
  }
}
