"""Each sample says in its comments which lines can run, and which of them its `f(1)` runs."""

import pytest

from patchwarden.records.suite import Selection
from tests.support.marked import commented, marked, recorded
from tests.support.projects import GO_MODULE, SAMPLES, go_tests
from tests.support.repos import tree_with
from tests.support.runners import PLAIN, prepared
from tests.support.tools import FULL_STACK

PYTHON = '''#!/usr/bin/env python
"""A docstring."""
from __future__ import annotations
from typing import TYPE_CHECKING  # all
if TYPE_CHECKING:  # all
    import absent
class Shape:  # all
    """Another."""
    sides: int
    @staticmethod  # all
    def area():
        ...
def f(n):
    global later
    # A remark.
    later = lambda: n  # part
    if n == 1 or n is None:  # part
        n = abs(  # all
            n,  # all
        )
    elif m := n:  # none
        return m  # none
    else:
        pass  # none
    if n > 0:  # never false
        n = (  # all
            n  # all
            if n  # all
            else 0  # none
        )
    for each in (0, 1):  # all
        if each and n:  # all
            pass  # all
        elif not each:  # never false
            pass  # all
    try:  # all
        if n > 5: return  # part
    except ValueError:  # none
        raise  # none
    finally:
        n += 1  # all
    match n:  # all
        case 2:  # all
            assert Shape.__doc__ and __doc__  # all
        case _:  # none
            print(  # none
                "text",  # none
            )
'''
JAVASCRIPT = """/** A remark. */
'use strict'
function f(n) {
  let later
  later = () => ({ n }) // part
  if (n === 1 || n === 0) n = Math.max( // part
    n, // all
  ) // -
  else if (n) // none
    return 2 // none
  else {
    throw new Error() // none
  }
  outer: for (const x of [1]) // all
    if (x) if (n) continue outer // never false
  n = n // all
    ? n // all
    : 0 // none
  try { // all
    if (n > 5) return // part
  } catch (error) { // none
    n = 0 // none
  } finally {
    n++ // all
  }
  switch (n) { // all
    case 2: // all
      break // all
    default: // none
      n = `text` // none
  }
  return hoisted() // all
  function hoisted() {
    return new Shape() // all
  }
}
class Shape { // all
  area() {
    return 0 // none
  }
}
"""
TYPESCRIPT = """interface Named {
  name: string
}
type Size = number
declare const absent: Size
export class Box { // all
  size?: Size
  label: { // all
    text: string
  } = { text: '' } // all
}
export function g(n: Size): void
export function g(n: Size | Named): void {
  throw n // none
}
"""
GO = """// Package pager has a remark.
package pager

type flag bool

type shape struct {
	sides int
}

func f(n int) (m int) {
	var later func()
	later = func() { n++ } // part
	if n == 1 || n == 0 { // part
		n = max( // all
			n, // all
		)
	} else if k := n; k > 0 { // none
		later() // none
	} else {
		return // none
	}
outer:
	for range 2 { // all
		if yes := flag(true); yes && yes { // never false
			continue outer // all
		}
	}
	switch n { // all
	case 1: // all
		goto end // all
	default: // none
		n = 0 // none
	}
end:
	return n // all
}
"""


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def f(n):\n    if n:\n        g()\n    elif n: h()\n"),
        ("a.js", "function f(n) {\n  if (n)\n    g()\n  else if (n) h()\n}"),
        ("a.go", "package a; func f() {\n\tif n {\n\t\tg()\n\t} else if n { h() }\n}"),
        ("a.rs", "fn f() {\n    if n {\n        g()\n    } else if n { h() }\n}"),
        ("A.java", "class A { void f() {\n  if (n)\n    g();\n  else if (n) h();\n} }"),
    ],
)
def test_a_changed_condition_has_two_sides_though_its_arms_are_old(path, text):
    (line,) = marked(path, text, {2}).lines.values()
    assert sorted(marker.part for marker in line) == ["body", "false", "true"]


def require_as_commented(project, path, text, tests):
    file = marked(path, text)
    tree = tree_with(project.repository, {path: file.content, **tests})
    (run,) = project.runner.test(tree, [Selection(canaries=False, marks=file.slots.stop)])
    assert (run.ending, run.load_failures, run.ids("failed")) == ("finished", (), set()), run
    assert recorded(file, run) == commented(text)


@pytest.mark.engine
def test_python_in_a_subprocess_with_no_environment(scope, repository_of):
    test = (
        "import subprocess, sys\n\ndef test_f():\n"
        "    subprocess.run([sys.executable, '-c', 'import m; m.f(1)'], env={}, check=True)\n"
    )
    project = prepared(scope, repository_of(PLAIN))
    require_as_commented(project, "m.py", PYTHON, {"tests/test_f.py": test})


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[FULL_STACK] * n.startswith("tape")) for n in SAMPLES]
)
def test_each_javascript_runner(name, scope, repository_of):
    sample = SAMPLES[name]
    text = JAVASCRIPT + (TYPESCRIPT if sample.source.endswith(".ts") else "")
    text += f"{sample.export} (n) => f(n) && 2 // all\n"
    project = prepared(scope, repository_of(sample.files()))
    require_as_commented(project, sample.source, text, sample.file("old", {"f": "lib.pages(1)"}))


@pytest.mark.engine
@pytest.mark.slow
def test_go(scope, repository_of):
    tests = {"f_test.go": go_tests("func TestF(t *testing.T) { f(1) }")}
    require_as_commented(prepared(scope, repository_of(GO_MODULE)), "f.go", GO, tests)
