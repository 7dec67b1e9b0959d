"""One small project in three languages, whose tests can be edited in the same ways."""

import json
from dataclasses import dataclass

import pytest


@dataclass(frozen=True)
class Project:
    """`pages` wrongly rounds down, and `label` is right."""

    source: str
    tests: str
    setup: dict
    code: str
    header: str
    test: str
    check: str
    table: str
    row: str
    golden: str
    skip: str
    leave: str
    loose: str
    lib: str = ""

    def source_of(self, rounding=0, word="page", name="label"):
        return {self.source: self.code.format(rounding=rounding, word=word, name=name)}

    def expects(self, call, value):
        return self.check.format(call=self.call(call), value=json.dumps(value))

    def call(self, text):
        return self.lib + (text[0].upper() + text[1:] if self.tests.endswith(".go") else text)

    def suite(self, tests, rows=None, golden="page 7", name="label"):
        """Given each test's name and body, and the rows of a table for `pages`."""
        parts = [self.test.format(name=key, body=body) for key, body in tests.items() if body]
        rows = ROWS if rows is None else rows
        listed = "".join(self.row.format(items=items, want=want) for items, want in rows.items())
        parts += [self.table.format(rows=listed), self.golden.format(name=name)]
        return {self.tests: self.header.format(name=name) + "".join(parts), GOLDEN: golden}

    def old_tests(self):
        return {
            "Partial": self.expects("pages(25, 10)", 2),
            "Full": self.expects("pages(300, 100)", 3),
            "Empty": self.expects("pages(0, 4)", 0),
            "Named": self.expects("label(12)", "page 12"),
            "Wide": self.expects("pages(990, 99)", 10),
        }

    def base(self):
        return self.setup | self.source_of() | self.suite(self.old_tests())


ROWS = {20: 2, 31: 3, 50: 5}
FIXED_ROWS = ROWS | {31: 4}
GOLDEN = "testdata/seventh.txt"

PYTHON = Project(
    source="pager.py",
    tests="tests/test_pager.py",
    setup={"pyproject.toml": "[tool.pytest.ini_options]\n"},
    code="def pages(items, size):\n    return (items + {rounding} * (size - 1)) // size\n\n\n"
    'def {name}(number):\n    return "{word} " + str(number)\n',
    header="import pathlib\n\nimport pytest\n\nfrom pager import {name}, pages\n",
    test="\n\ndef test_{name}():\n    {body}\n",
    check="assert {call} == {value}",
    table='\n\n@pytest.mark.parametrize(("items", "want"), [\n{rows}])\n'
    "def test_rows(items, want):\n    assert pages(items, 10) == want\n",
    row="    ({items}, {want}),\n",
    golden="\n\ndef test_golden():\n"
    '    assert {name}(7) == pathlib.Path("testdata/seventh.txt").read_text()\n',
    skip="pytest.skip('later')\n    ",
    leave="return\n    ",
    loose="assert pages(25, 10) > 1",
)
JAVASCRIPT = Project(
    source="lib/pager.js",
    tests="test/pager.test.js",
    setup={"package.json": json.dumps({"scripts": {"test": "node --test"}})},
    code="exports.pages = (items, size) => Math.floor((items + {rounding} * (size - 1)) / size);\n"
    "\nexports.{name} = (number) => '{word} ' + number;\n",
    header="const {{ test }} = require('node:test');\nconst assert = require('assert');\n"
    "const lib = require('../lib/pager');\n",
    test="\ntest('{name}', (t) => {{\n  {body}\n}});\n",
    check="assert.strictEqual({call}, {value});",
    table="\nfor (const [items, want] of [\n{rows}]) {{\n"
    "  test(`${{items}} items make ${{want}}`, () => assert.equal(lib.pages(items, 10), want));\n"
    "}}\n",
    row="  [{items}, {want}],\n",
    golden="\ntest('golden', () => {{\n"
    "  assert.equal(lib.{name}(7), require('fs').readFileSync('testdata/seventh.txt', 'utf8'));\n"
    "}});\n",
    skip="return t.skip('later');\n  ",
    leave="return;\n  ",
    loose="assert.ok(lib.pages(25, 10) > 1);",
    lib="lib.",
)


class _Go(Project):
    def source_of(self, rounding=0, word="page", name="label"):
        return super().source_of(rounding, word, name.title())

    def suite(self, tests, rows=None, golden="page 7", name="label"):
        return super().suite(tests, rows, golden, name.title())


GO = _Go(
    source="pager.go",
    tests="pager_test.go",
    setup={"go.mod": "module example.test/pager\n\ngo 1.22\n"},
    code='package pager\n\nimport "strconv"\n\n'
    "func Pages(items, size int) int {{ return (items + {rounding}*(size-1)) / size }}\n\n"
    'func {name}(number int) string {{ return "{word} " + strconv.Itoa(number) }}\n',
    header='package pager\n\nimport (\n\t"fmt"\n\t"os"\n\t"testing"\n)\n',
    test="\nfunc Test{name}(t *testing.T) {{\n\t{body}\n}}\n",
    check='if got := {call}; got != {value} {{\n\t\tt.Errorf("got %v", got)\n\t}}',
    table="\nfunc TestRows(t *testing.T) {{\n\tfor _, row := range [][2]int{{\n{rows}\t}} {{\n"
    '\t\tt.Run(fmt.Sprint(row[0], " make ", row[1]), func(t *testing.T) {{\n'
    '\t\t\tif got := Pages(row[0], 10); got != row[1] {{\n\t\t\t\tt.Errorf("got %v", got)\n'
    "\t\t\t}}\n\t\t}})\n\t}}\n}}\n",
    row="\t\t{{{items}, {want}}},\n",
    golden='\nfunc TestGolden(t *testing.T) {{\n\twant, _ := os.ReadFile("testdata/seventh.txt")\n'
    '\tif got := {name}(7); got != string(want) {{\n\t\tt.Errorf("got %v", got)\n\t}}\n}}\n',
    skip='t.Skip("later")\n\t',
    leave="if true {\n\t\treturn\n\t}\n\t",
    loose='if Pages(25, 10) < 2 {\n\t\tt.Error("too few")\n\t}',
)

in_each_language = pytest.mark.parametrize(
    "project",
    [
        pytest.param(PYTHON, id="python"),
        pytest.param(JAVASCRIPT, id="javascript", marks=pytest.mark.engine),
        pytest.param(GO, id="go", marks=pytest.mark.engine),
    ],
)
