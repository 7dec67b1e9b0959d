"""Small JavaScript projects with one bug, each with another runner and package manager."""

import json
from dataclasses import dataclass, field

BUGGY = "(items, size) => Math.floor(items / size)"
FIXED = "(items, size) => Math.ceil(items / size)"


@dataclass(frozen=True)
class Sample:
    manifest: dict
    header: str
    """Gives a test file `test`, `describe`, `assert` and `lib`."""
    source: str = "lib/pages.js"
    export: str = "exports.pages ="
    tests: str = "test/{}.test.js"
    body: str = "test({name}, () => {{ {code}; }});\n"
    more: dict = field(default_factory=dict)

    def lib(self, function=BUGGY, before=""):
        return {self.source: f"{before}{self.export} {function};\n"}

    def file(self, stem, tests=None, more=""):
        """Return a test file, given each test's name and code."""
        cases = [self.body.format(name=json.dumps(n), code=c) for n, c in (tests or {}).items()]
        return {self.tests.format(stem): "".join([self.header, *cases, more])}

    def files(self):
        old = self.file("old", {"full pages": "assert.strictEqual(lib.pages(20, 10), 2)"})
        return {"package.json": json.dumps(self.manifest), **self.lib(), **old, **self.more}


REQUIRED = "const assert = require('assert');\nconst lib = require('../lib/pages');\n"
IMPORTED = "import assert from 'node:assert';\nimport * as lib from '../lib/pages.js';\n"
# Not the newest release that the range admits, so that a test can see the lock at work.
RANGE, LOCKED = "^2.0.0", "2.1.2"
_INTEGRITY = (
    "sha512-sGkPx+VjMtmA6MX27oA4FBFELFCZZ4S4XqeGOXCv68t"
    "T+jb3vk/RyaKWP0PTKyWtmLSM0b+adUTEvbs1PEaH2w=="
)
LOCKS = {
    "package-lock.json": json.dumps(
        {
            "lockfileVersion": 3,
            "packages": {
                "": {"dependencies": {"ms": RANGE}},
                "node_modules/ms": {"version": LOCKED},
            },
        }
    ),
    "pnpm-lock.yaml": f"""lockfileVersion: '9.0'
settings: {{autoInstallPeers: true, excludeLinksFromLockfile: false}}
importers: {{.: {{dependencies: {{ms: {{specifier: {RANGE}, version: {LOCKED}}}}}}}}}
packages: {{ms@{LOCKED}: {{resolution: {{integrity: {_INTEGRITY}}}}}}}
snapshots: {{ms@{LOCKED}: {{}}}}
""",
}

SAMPLES = {
    "node:test-npm": Sample(
        {"type": "module", "scripts": {"test": "node --test"}, "dependencies": {"ms": RANGE}},
        f"import {{ describe, test }} from 'node:test';\n{IMPORTED}",
        export="export const pages =",
        more={"package-lock.json": LOCKS["package-lock.json"]},
    ),
    "mocha-yarn": Sample(
        {
            "scripts": {"test": "eslint . && c8 --100 mocha --bail -r ./setup.js 'test/*.test.js'"},
            "devDependencies": {"mocha": "^11"},
            "packageManager": "yarn@1.22.22",
        },
        REQUIRED,
        more={"setup.js": "Object.defineProperty(globalThis, 'test', { get: () => it });\n"},
    ),
    "jest-berry": Sample(
        {
            "scripts": {"test": "jest --coverage test/"},
            "devDependencies": {"jest": "^30"},
            "jest": {"bail": 1, "coverageThreshold": {"global": {"lines": 101}}},
            "packageManager": "yarn@4.9.2",
        },
        REQUIRED,
    ),
    "vitest-pnpm": Sample(
        {"scripts": {"test": "pnpm -r test"}, "packageManager": "pnpm@10.18.0"},
        f"import {{ describe, test }} from 'vitest';\n{IMPORTED}",
        source="packages/pager/lib/pages.ts",
        export="export const pages: (items: number, size: number) => number =",
        tests="packages/pager/test/{}.test.ts",
        more={
            "pnpm-workspace.yaml": "packages: ['packages/*']\n",
            "packages/pager/package.json": json.dumps(
                {
                    "name": "pager",
                    "type": "module",
                    "scripts": {"test": "vitest watch test/"},
                    "devDependencies": {"vitest": "^4"},
                }
            ),
        },
    ),
    "tape-npm": Sample(
        {"scripts": {"test": "tape test/*.js | faucet"}, "devDependencies": {"tape": "^5"}},
        f"const test = require('tape');\n{REQUIRED}",
        body="test({name}, (t) => {{ {code}; t.end(); }});\n",
    ),
}

GO_MODULE = {
    "go.mod": "module example.test/pager\n\ngo 1.22\n",
    "pages.go": "package pager\n\nfunc Pages(items, size int) int { return items / size }\n",
    "old_test.go": 'package pager\n\nimport "testing"\n\n'
    'func TestFull(t *testing.T) {\n\tif Pages(20, 10) != 2 {\n\t\tt.Error("not 2")\n\t}\n}\n',
}


def go_tests(text, package="pager"):
    return f'package {package}\n\nimport "testing"\n\n{text}\n'
