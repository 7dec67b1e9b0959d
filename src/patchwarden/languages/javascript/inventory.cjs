// Lists the installed packages without loading any: inventory.cjs TREE REGISTRY.
'use strict';

const fs = require('fs');
const path = require('path');

const PACKAGE = /\/node_modules\/(@[^/]+\/)?[^/.@][^/]*$/;
const [tree, registry] = process.argv.slice(2);

function read(file) {
  try {
    return JSON.parse(fs.readFileSync(file, 'utf8')) || {};
  } catch (error) {
    return {};
  }
}

function origin(address) {
  const found = /^([\w+]+:\/\/)(?:[^/@]*@)?([^/]+)/.exec(address);
  if (found) console.log('origin', found[1] + found[2]);
}

function walk(folder) {
  if (PACKAGE.test(folder)) {
    const { version, scripts } = read(path.join(folder, 'package.json'));
    const runs =
      ['preinstall', 'install', 'postinstall'].some((name) => scripts && scripts[name]) ||
      fs.existsSync(path.join(folder, 'binding.gyp'));
    const name = folder.split('/node_modules/').pop();
    if (version) console.log('package', name, encodeURI(version), runs ? 'script' : '');
  } else if (path.basename(folder) === 'node_modules') {
    const { packages } = read(path.join(folder, '.package-lock.json'));
    for (const entry of Object.values(packages || {})) origin(entry.resolved);
  }
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const within = !PACKAGE.test(folder) || entry.name === 'node_modules';
    if (entry.isDirectory() && within) walk(path.join(folder, entry.name));
  }
}

origin(registry);
walk(tree);
